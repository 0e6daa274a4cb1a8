// Package s3 is an archive in Amazon S3, or in a server that speaks its API.
package s3

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/waybillhq/waybill/internal/base/suggest"
)

// Options say where a [Bucket] is.
type Options struct {
	// URL is s3://BUCKET/PREFIX. It takes the parameters region and, for a server other than Amazon's, endpoint, such as
	// https://storage.example.com.
	URL string
	// Without AccessKey and SecretKey, it uses AWS's environment variables, and then the identity of the pod or the machine.
	AccessKey, SecretKey string
}

// Bucket is an archive. It needs only the right to put objects.
type Bucket struct {
	client       *minio.Client
	name, prefix string
}

// Open makes no request.
func Open(options Options) (*Bucket, error) {
	u, err := url.Parse(options.URL)
	if err != nil || u.Scheme != "s3" || u.Host == "" || u.User != nil {
		return nil, errors.New("it must look like s3://BUCKET/PREFIX?region=eu-west-1, with no user or password")
	}
	for name := range u.Query() {
		if known := []string{"region", "endpoint"}; !slices.Contains(known, name) {
			return nil, fmt.Errorf("%.40q is not one of its parameters; %s", name, suggest.Hint(name, known))
		}
	}
	server, err := url.Parse(cmp.Or(u.Query().Get("endpoint"), "https://s3.amazonaws.com"))
	isHTTP := err == nil && (server.Scheme == "https" || server.Scheme == "http")
	if !isHTTP || server.Host == "" || strings.Trim(server.Path, "/") != "" {
		return nil, errors.New("its endpoint must look like https://storage.example.com, with no path")
	}
	login := credentials.NewStaticV4(options.AccessKey, options.SecretKey, "")
	if (options.AccessKey == "") != (options.SecretKey == "") {
		return nil, errors.New("an access key and a secret key go together; set both or neither")
	} else if options.AccessKey == "" {
		login = credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.IAM{}})
	}
	client, err := minio.New(server.Host, &minio.Options{
		Creds: login, Secure: server.Scheme == "https", Region: cmp.Or(u.Query().Get("region"), "us-east-1"), MaxRetries: 3,
	})
	return &Bucket{client: client, name: u.Host, prefix: strings.Trim(u.Path, "/")}, err
}

// Put sends a checksum, so that the server refuses a file that has changed on its way.
func (b *Bucket) Put(ctx context.Context, name string, content []byte) error {
	options := minio.PutObjectOptions{ContentType: "application/gzip", SendContentMd5: true, DisableMultipart: true}
	_, err := b.client.PutObject(ctx, b.name, path.Join(b.prefix, name), bytes.NewReader(content), int64(len(content)), options)
	return err
}

// Location returns the object's URL.
func (b *Bucket) Location(name string) string {
	return "s3://" + path.Join(b.name, b.prefix, name)
}
