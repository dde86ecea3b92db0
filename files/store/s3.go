package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"partitioner/config"
)

const (
	// partSize is the least that S3 takes. Later parts are larger, since an upload has at most 10,000.
	partSize       = 5 << 20
	partsOfOneSize = 500
	partTimeout    = 10 * time.Minute
)

// bucket is a Store that stages a file as an open multipart upload, which no listing of objects shows.
type bucket struct {
	name, label string
	api         *minio.Core
	transport   *http.Transport
}

func newBucket(name string, settings config.S3) (*bucket, error) {
	address := cmp.Or(settings.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("s3.endpoint must be a scheme, a host and a port, as in https://storage.example.com:9000")
	}
	secure := endpoint.Scheme != "http"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	if settings.TLS.Enabled {
		if transport.TLSClientConfig, err = settings.TLS.Config(); err != nil {
			return nil, err
		}
	}
	options := &minio.Options{
		Creds:      keysOf(settings.Credentials),
		Secure:     secure,
		Transport:  transport,
		Region:     cmp.Or(settings.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 1, // the caller retries, and says so
	}
	if settings.PathStyle {
		options.BucketLookup = minio.BucketLookupPath
	}
	api, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("s3.endpoint: %w", err)
	}
	return &bucket{name: name, label: "s3://" + name + " at " + endpoint.Host, api: api, transport: transport}, nil
}

func keysOf(static *config.S3Credentials) *credentials.Credentials {
	if static != nil {
		return credentials.NewStaticV4(static.AccessKey.Reveal(), static.SecretKey.Reveal(), static.SessionToken.Reveal())
	}
	return credentials.NewChainCredentials([]credentials.Provider{
		&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}, &credentials.IAM{},
	})
}

func (b *bucket) String() string { return b.label }

func (b *bucket) Close() error {
	b.transport.CloseIdleConnections()
	return nil
}

func keyOf(name string) string { return strings.TrimPrefix(name, "/") }

func (b *bucket) Stage(ctx context.Context, file File, write func(io.Writer) error) (_ File, err error) {
	if file.Upload, err = b.api.NewMultipartUpload(ctx, b.name, keyOf(file.Path), minio.PutObjectOptions{}); err != nil {
		return file, err
	}
	parts := &upload{ctx: ctx, bucket: b, file: &file}
	if err = write(parts); err == nil && (len(parts.part) > 0 || len(file.Parts) == 0) {
		err = parts.send()
	}
	if err != nil {
		_ = b.api.AbortMultipartUpload(ctx, b.name, keyOf(file.Path), file.Upload) // Sweep gets it otherwise
	}
	return file, err
}

// upload cuts what is written to it into parts.
type upload struct {
	ctx    context.Context
	bucket *bucket
	file   *File
	part   []byte
}

func (u *upload) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		size := partSize * (1 + len(u.file.Parts)/partsOfOneSize)
		n := min(len(rest), size-len(u.part))
		u.part, rest = append(u.part, rest[:n]...), rest[n:]
		if len(u.part) == size {
			if err := u.send(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (u *upload) send() error {
	ctx, cancel := context.WithTimeout(u.ctx, partTimeout)
	defer cancel()
	sum := md5.Sum(u.part)
	sent, err := u.bucket.api.PutObjectPart(ctx, u.bucket.name, keyOf(u.file.Path), u.file.Upload,
		len(u.file.Parts)+1, bytes.NewReader(u.part), int64(len(u.part)),
		minio.PutObjectPartOptions{Md5Base64: base64.StdEncoding.EncodeToString(sum[:]), DisableContentSha256: true})
	if err != nil {
		return err
	}
	u.file.Parts, u.part = append(u.file.Parts, sent.ETag), u.part[:0]
	return nil
}

func (b *bucket) Publish(ctx context.Context, file File) error {
	parts := make([]minio.CompletePart, len(file.Parts))
	for i, tag := range file.Parts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: tag}
	}
	_, refusal := b.api.CompleteMultipartUpload(ctx, b.name, keyOf(file.Path), file.Upload, parts, minio.PutObjectOptions{})
	if refusal == nil {
		return nil
	}
	// Stores differ in how they refuse an upload that is complete already.
	_, err := b.api.StatObject(ctx, b.name, keyOf(file.Path), minio.StatObjectOptions{})
	switch {
	case err == nil:
		return nil
	case codeOf(refusal) == minio.NoSuchUpload && codeOf(err) == minio.NoSuchKey:
		return ErrLost
	case codeOf(refusal) == minio.NoSuchUpload:
		return fmt.Errorf("looking for %s: %w", path.Base(file.Path), err)
	default:
		return refusal
	}
}

func codeOf(err error) string { return minio.ToErrorResponse(err).Code }

func (b *bucket) Sweep(ctx context.Context, root string, dead func(Ticket) bool) error {
	query := url.Values{"uploads": {""}, "prefix": {keyOf(strings.TrimSuffix(root, "/") + "/")}}
	for {
		page, err := b.listUploads(ctx, query)
		if err != nil {
			return fmt.Errorf("listing unfinished uploads: %w", err)
		}
		for _, open := range page.Uploads {
			if ticket, ok := ticketIn(open.Key); ok && dead(ticket) {
				err := b.api.AbortMultipartUpload(ctx, b.name, open.Key, open.UploadID)
				if err != nil && codeOf(err) != minio.NoSuchUpload {
					return fmt.Errorf("aborting an unfinished upload: %w", err)
				}
			}
		}
		if !page.IsTruncated || page.NextUploadIDMarker == query.Get("upload-id-marker") {
			return nil
		}
		query.Set("key-marker", page.NextKeyMarker)
		query.Set("upload-id-marker", page.NextUploadIDMarker)
	}
}

// listUploads asks for keys as they are. The client's own call asks for them URL-encoded,
// which SeaweedFS claims to do and does not, so that a key with %XX in it comes back changed.
func (b *bucket) listUploads(ctx context.Context, query url.Values) (page minio.ListMultipartUploadsResult, err error) {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	signed, err := b.api.Presign(ctx, http.MethodGet, b.name, "", time.Hour, maps.Clone(query))
	if err != nil {
		return page, err
	}
	// An http.Client would put the signed URL in its errors.
	response, err := b.transport.RoundTrip((&http.Request{URL: signed, Header: http.Header{}}).WithContext(ctx))
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return page, errors.New(response.Status)
	}
	err = xml.NewDecoder(response.Body).Decode(&page)
	return page, err
}
