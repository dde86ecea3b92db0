// Package storetest gives tests an empty directory in each kind of store, and looks into it as a reader would.
package storetest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"partitioner/config"
)

// Kinds are the schemes of the stores.
var Kinds = []string{"file", "s3", "hdfs"}

// The settings of the server that scripts/s3 runs.
const (
	accessKey = "test"
	secretKey = "test-secret"
	region    = "us-east-1"
	bucket    = "lake"
)

// A Directory is a place in a store that only one test uses.
type Directory struct {
	URL string
	S3  config.S3

	t testing.TB
	// list returns the relative names of files, and of whatever else a writer has left.
	list func() ([]string, error)
	read func(name string) ([]byte, error)
	// Obstruct lets files be staged, but not published in a subdirectory, until clear is called.
	Obstruct func(subdirectory string) (clear func())
}

// New returns a directory in a store. It skips the test if that needs a server, and none is named.
func New(t testing.TB, kind string) *Directory {
	if kind == "file" {
		return At(t, kind, "")
	}
	variable := "PARTITIONER_TEST_" + strings.ToUpper(kind)
	address := os.Getenv(variable)
	if address == "" {
		t.Skipf("run scripts/%s, and set %s to its host:port", kind, variable)
	}
	return At(t, kind, address)
}

// At is New for the server at an address.
func At(t testing.TB, kind, address string) *Directory {
	d := &Directory{t: t}
	switch name := "test-" + rand.Text(); kind {
	case "s3":
		d.inS3(address, name+"/")
	case "hdfs":
		d.inHDFS(address, "/"+name)
	default:
		root := t.TempDir()
		d.URL = "file://" + root
		d.inTree(root, filepath.Walk, os.ReadFile)
		d.obstructWithFile(root, func(name string) error { return os.WriteFile(name, nil, 0o600) }, os.Remove)
	}
	return d
}

func (d *Directory) must(err error) {
	if err != nil {
		d.t.Helper()
		d.t.Fatal(err)
	}
}

func (d *Directory) inTree(root string, walk func(string, filepath.WalkFunc) error, read func(string) ([]byte, error)) {
	d.read = func(name string) ([]byte, error) { return read(root + "/" + name) }
	d.list = func() (names []string, err error) {
		err = walk(root, func(name string, info fs.FileInfo, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil // a writer is at work
			}
			if err == nil && !info.IsDir() {
				names = append(names, strings.TrimPrefix(name, root+"/"))
			}
			return err
		})
		return names, err
	}
}

func (d *Directory) obstructWithFile(root string, create, remove func(string) error) {
	d.Obstruct = func(subdirectory string) func() {
		d.must(create(root + "/" + subdirectory))
		return func() { d.must(remove(root + "/" + subdirectory)) }
	}
}

// obstructWithProxy returns the URL of a proxy for an S3 server.
func (d *Directory) obstructWithProxy(address string) string {
	var obstructed sync.Map
	d.Obstruct = func(subdirectory string) func() {
		obstructed.Store(subdirectory, true)
		return func() { obstructed.Delete(subdirectory) }
	}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	forward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, in := obstructed.Load(path.Base(path.Dir(r.URL.Path))); in && r.Method == http.MethodPost && r.URL.Query().Has("uploadId") {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	d.t.Cleanup(proxy.Close)
	return proxy.URL
}

func (d *Directory) inHDFS(address, root string) {
	client, err := hdfs.New(address)
	d.must(err)
	d.must(client.MkdirAll(root, 0o755))
	d.t.Cleanup(func() {
		_ = client.RemoveAll(root)
		_ = client.Close()
	})
	d.URL = "hdfs://" + address + root
	d.inTree(root, client.Walk, client.ReadFile)
	d.obstructWithFile(root, client.CreateEmptyFile, client.Remove)
}

func (d *Directory) inS3(address, prefix string) {
	ctx := d.t.Context()
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region})
	d.must(err)
	if err := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}); !strings.HasPrefix(minio.ToErrorResponse(err).Code, "BucketAlready") {
		d.must(err)
	}
	d.URL = "s3://" + bucket + "/" + strings.TrimSuffix(prefix, "/")
	d.S3 = config.S3{
		Endpoint: d.obstructWithProxy(address), Region: region,
		Credentials: &config.S3Credentials{AccessKey: config.NewSecret(accessKey), SecretKey: config.NewSecret(secretKey)},
	}
	d.read = func(name string) ([]byte, error) {
		object, err := client.GetObject(ctx, bucket, prefix+name, minio.GetObjectOptions{})
		if err != nil {
			return nil, err
		}
		defer object.Close()
		return io.ReadAll(object)
	}
	d.list = func() (names []string, err error) {
		for object := range client.ListObjects(ctx, bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
			names, err = append(names, strings.TrimPrefix(object.Key, prefix)), errors.Join(err, object.Err)
		}
		for upload := range client.ListIncompleteUploads(ctx, bucket, prefix, true) {
			names, err = append(names, "_upload/"+upload.Key), errors.Join(err, upload.Err)
		}
		return names, err
	}
}

// Settings returns what a destination needs besides the URL, as one line of YAML.
func (d *Directory) Settings() string {
	if d.S3.Endpoint == "" {
		return ""
	}
	return fmt.Sprintf("s3: {endpoint: %q, region: %s, credentials: {access_key: %s, secret_key: %s}}", d.S3.Endpoint, region, accessKey, secretKey)
}

func (d *Directory) names(hidden bool) (names []string) {
	all, err := d.list()
	d.must(err)
	for _, name := range all {
		if (strings.Contains("/"+name, "/_") || strings.Contains("/"+name, "/.")) == hidden {
			names = append(names, name)
		}
	}
	return names
}

// Names returns the relative names of the files that a reader sees.
func (d *Directory) Names() []string { return d.names(false) }

// Unfinished returns the hidden files and open uploads.
func (d *Directory) Unfinished() []string { return d.names(true) }

// Files returns the content of the files that a reader sees, by relative name.
func (d *Directory) Files() map[string][]byte {
	files := map[string][]byte{}
	for _, name := range d.Names() {
		var err error
		files[name], err = d.read(name)
		d.must(err)
	}
	return files
}
