//go:build unix

package s3_test

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"

	"github.com/waybillhq/waybill/internal/testkit/brokerserver"
	"github.com/waybillhq/waybill/internal/testkit/dbserver"
	"github.com/waybillhq/waybill/internal/testkit/dbtest"
	"github.com/waybillhq/waybill/pkg/archive/s3"
)

const accessKey, secretKey = "access", "not-a-secret"

func TestBucketStoresAFileOnARealServerOrSaysWhyNot(t *testing.T) {
	ctx := t.Context()
	server, err := brokerserver.S3(ctx, accessKey, secretKey)
	if errors.Is(err, dbserver.ErrNotInstalled) && os.Getenv("CI") != "true" {
		t.Skip("S3 IS NOT TESTED: ", err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Remove()) })
	reader, err := minio.New(server.Address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: "us-east-1"})
	require.NoError(t, err)
	dbtest.Eventually(t, "the server makes a bucket", func() bool { return reader.MakeBucket(ctx, "archive", minio.MakeBucketOptions{}) == nil })
	open := func(secretKey string) *s3.Bucket {
		bucket, err := s3.Open(s3.Options{URL: "s3://archive/a/prefix/?endpoint=http://" + server.Address, AccessKey: accessKey, SecretKey: secretKey})
		require.NoError(t, err)
		return bucket
	}

	bucket := open(secretKey)
	for name, content := range map[string]string{"events/2026/01/31/1.jsonl.gz": strings.Repeat("\x00\xff", 1<<19), "probe": ""} {
		require.NoError(t, bucket.Put(ctx, name, []byte(content)))
		require.Equal(t, "s3://archive/a/prefix/"+name, bucket.Location(name))
		object, err := reader.GetObject(ctx, "archive", "a/prefix/"+name, minio.GetObjectOptions{})
		require.NoError(t, err)
		stored, err := io.ReadAll(object)
		require.NoError(t, errors.Join(err, object.Close()))
		require.Equal(t, sha256.Sum256([]byte(content)), sha256.Sum256(stored), name)
	}
	require.ErrorContains(t, open("wrong").Put(ctx, "refused", []byte("a")), "signature")
	server.Kill()
	require.ErrorContains(t, bucket.Put(ctx, "unreachable", []byte("a")), "connection refused")
}

func TestMistakeInTheOptionsIsRefusedWithItsRemedy(t *testing.T) {
	for url, want := range map[string]string{
		"https://bucket/prefix":                        "must look like s3://",
		"s3:///prefix":                                 "must look like s3://",
		"s3://user:password@bucket":                    "no user or password",
		"s3://bucket?regoin=a":                         "region",
		"s3://bucket?endpoint=127.0.0.1":               "its endpoint must look like",
		"s3://bucket?endpoint=http://":                 "its endpoint must look like",
		"s3://bucket?endpoint=http://127.0.0.1/bucket": "with no path",
	} {
		_, err := s3.Open(s3.Options{URL: url, AccessKey: accessKey, SecretKey: secretKey})
		require.ErrorContains(t, err, want, url)
	}
	_, err := s3.Open(s3.Options{URL: "s3://bucket?endpoint=http://127.0.0.1", AccessKey: accessKey})
	require.ErrorContains(t, err, "set both or neither")
}
