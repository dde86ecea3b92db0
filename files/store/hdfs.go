package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"partitioner/config"
	"partitioner/internal/outage"
)

const (
	nameNodePort = "8020"
	dialTimeout  = 10 * time.Second
	// stallTimeout is how long a server may stay silent before the request is given up and tried again.
	stallTimeout = time.Minute
)

// hadoop is a fileSystem in HDFS. It connects on first use.
type hadoop struct {
	name        string
	options     hdfs.ClientOptions
	replication int

	mu     sync.Mutex
	client *hdfs.Client
}

func newHadoop(host string, settings config.HDFS) (*hadoop, error) {
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("reading the Hadoop configuration: %w", err)
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, errors.New("the Hadoop configuration asks for Kerberos, which is not supported")
	}
	if len(settings.NameNodes) > 0 {
		options.Addresses = settings.NameNodes
	} else if _, _, err := net.SplitHostPort(host); err == nil {
		options.Addresses = []string{host}
	} else if host != "" {
		options.Addresses = []string{net.JoinHostPort(host, nameNodePort)}
	}
	if len(options.Addresses) == 0 {
		return nil, errors.New("no NameNode is known: write hdfs://HOST:PORT/PATH, or set hdfs.namenodes")
	}
	if options.User = cmp.Or(settings.User, os.Getenv("HADOOP_USER_NAME")); options.User == "" {
		current, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("set hdfs.user: %w", err)
		}
		options.User = current.Username
	}
	dialer := &net.Dialer{Timeout: dialTimeout}
	options.NamenodeDialFunc, options.DatanodeDialFunc = dialer.DialContext, dialer.DialContext
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = stallTimeout, stallTimeout
	options.UseDatanodeHostname = options.UseDatanodeHostname || settings.UseDataNodeHostname
	return &hadoop{name: "hdfs://" + host, options: options, replication: settings.Replication}, nil
}

func (h *hadoop) String() string { return h.name }

func (h *hadoop) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client == nil {
		return nil
	}
	return h.client.Close()
}

func (h *hadoop) with(use func(*hdfs.Client) error) (err error) {
	h.mu.Lock()
	if h.client == nil {
		h.client, err = hdfs.NewClient(h.options)
	}
	client := h.client
	h.mu.Unlock()
	if err != nil {
		return err
	}
	return use(client)
}

func (h *hadoop) create(ctx context.Context, name string, write func(io.Writer) error) error {
	return h.with(func(client *hdfs.Client) error {
		defaults, err := client.ServerDefaults()
		if err != nil {
			return err
		}
		file, err := client.CreateFile(name, cmp.Or(h.replication, defaults.Replication), defaults.BlockSize, 0o644)
		if err != nil {
			return err
		}
		if err = write(impatientWriter{file}); err == nil {
			err = complete(ctx, file)
		}
		if err != nil {
			_ = file.Abandon()
		}
		return err
	})
}

// complete closes a file, which the NameNode refuses until the DataNodes have reported its last block.
func complete(ctx context.Context, file *hdfs.FileWriter) error {
	if err := file.Hsync(); err != nil {
		return err
	}
	for pause := 5 * time.Millisecond; ; pause *= 2 {
		if err := file.Close(); !hdfs.IsErrReplicating(err) || pause > stallTimeout {
			return err
		}
		if err := outage.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// impatientWriter fails, rather than hang, when a DataNode stops reading.
type impatientWriter struct{ file *hdfs.FileWriter }

func (w impatientWriter) Write(p []byte) (int, error) {
	if err := w.file.SetDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return w.file.Write(p)
}

func (h *hadoop) makeDirectory(name string) error {
	return h.with(func(client *hdfs.Client) error { return client.MkdirAll(name, 0o755) })
}

// rename would overwrite, but no two files have one ticket.
func (h *hadoop) rename(from, to string) error {
	return h.with(func(client *hdfs.Client) error { return client.Rename(from, to) })
}

func (h *hadoop) confirm(name string) error { return h.exists(name) }

func (h *hadoop) exists(name string) error {
	return h.with(func(client *hdfs.Client) error {
		_, err := client.Stat(name)
		return err
	})
}

func (h *hadoop) list(directory string) (names []string, err error) {
	err = h.with(func(client *hdfs.Client) error {
		entries, err := client.ReadDir(directory)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return err
	})
	return names, err
}

func (h *hadoop) remove(name string) error {
	return h.with(func(client *hdfs.Client) error { return client.Remove(name) })
}
