//go:build unix

package brokerserver

import (
	"context"
	"fmt"

	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/process"
)

// S3 starts SeaweedFS, which speaks S3's API to one user who may do anything.
func S3(ctx context.Context, accessKey, secretKey string) (*Server, error) {
	programs, err := dbserver.Install(ctx, "seaweedfs", "4.18")
	if err != nil {
		return nil, err
	}
	return process.Start(ctx, programs, func(s *Server) error {
		s.Command = []string{
			"weed", "-logtostderr", "server", "-ip=127.0.0.1", "-dir=.", "-master.telemetry=false",
			"-master.electionTimeout=200ms", "-master.volumeSizeLimitMB=16", "-filer.localSocket=filer.sock",
			"-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", fmt.Sprint("-s3.port=", s.Port),
		}
		for _, flag := range []string{
			"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc",
		} {
			port, err := dbserver.FreePort(ctx)
			if err != nil {
				return err
			}
			s.Command = append(s.Command, fmt.Sprintf("-%s=%d", flag, port))
		}
		s.ReadyLine = "Start Seaweed S3 API Server"
		const users = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
			"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`
		return s.Write("s3.json", fmt.Sprintf(users, accessKey, secretKey))
	})
}
