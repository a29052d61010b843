package client

import (
	"context"
	"errors"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio/driver"
	"bobbin/internal/store/memory"
)

// zoned is an HDFS with one encryption zone, and a .bobbin of bob's in /taken.
type zoned struct {
	memory.Tree
	zone string
}

func (z zoned) mark(info driver.Info) driver.Info {
	info.Encrypted, info.Owner = strings.HasPrefix(info.Path+"/", z.zone+"/"), "alice"
	if strings.HasPrefix(info.Path, "/taken") {
		info.Owner = "bob"
	}
	return info
}

func (z zoned) Stat(ctx context.Context, name string) (driver.Info, error) {
	info, err := z.Tree.Stat(ctx, name)
	return z.mark(info), err
}

func (z zoned) List(ctx context.Context, dir string) ([]driver.Info, error) {
	entries, err := z.Tree.List(ctx, dir)
	for i := range entries {
		entries[i] = z.mark(entries[i])
	}
	return entries, err
}

func TestAStagingFolderThatCannotBeWrittenIsRefusedWithOneThatCan(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "alice")
	const root, set = "hdfs://127.0.0.1:1", "Set " + stagingSetting + "="
	for _, c := range []struct{ settings, zone, cause, remedy string }{
		{stagingSetting + "=/user", "/other", "", ""},
		{stagingSetting + "=/user", "/user/alice", root + "/user/alice/.bobbin is in an HDFS encryption zone", set + root + "/tmp,"},
		{stagingSetting + "=/user", "/user/alice/.bobbin/cache", "/.bobbin/cache is in an HDFS encryption zone", set + root + "/tmp,"},
		{"", "/tmp", "/tmp/hadoop-yarn/staging/alice/.bobbin is in an HDFS encryption zone", set + root + "/user,"},
		{"", "", "encryption zone", "such as hdfs://NAMENODE"},
		{stagingSetting + "=/taken", "/other", "belongs to bob, not to alice", set + root + "/tmp,"},
		{"fs.defaultFS=wasb://127.0.0.1 dfs.nameservices=127.0.0.1:1", "/other", "has the scheme wasb", set + root + "/tmp,"},
		{"fs.defaultFS=s3a://127.0.0.1", "/other", "has the scheme s3a", "such as hdfs://NAMENODE"},
		{"fs.defaultFS=s3a://127.0.0.1 " + stagingSetting + "=" + root + "/tmp", "/other", "", ""},
		{"fs.defaultFS=viewfs://v fs.viewfs.mounttable.v.link./tmp=abfs://127.0.0.1/t fs.viewfs.mounttable.v.link./user=" + root + "/user", "/other", "has the scheme abfs", set + "viewfs://v/user,"},
		{"fs.defaultFS=hdfs://127.0.0.1:2 fs.hdfs.impl=my.Files", "/other", "the class my.Files", "set fs.hdfs.impl=org.apache.hadoop.hdfs.DistributedFileSystem"},
	} {
		props := conf.New()
		for setting := range strings.FieldsSeq("mapreduce.framework.name=yarn fs.defaultFS=" + root + " " + c.settings) {
			name, value, _ := strings.Cut(setting, "=")
			props.Set(name, value, "the test")
		}
		client := Open(props)
		defer client.Close()
		client.FS.Mount(root, zoned{memory.New(), c.zone})
		for _, dir := range []string{"/tmp", "/user/alice/.bobbin/cache", "/taken/alice/.bobbin"} {
			if err := client.FS.MkdirAll(root+dir, 0o700); err != nil {
				t.Fatal(err)
			}
		}
		err := client.CheckStaging(t.Context())
		if (err == nil) != (c.cause == "") || errors.As(err, new(*conf.NeedsJavaError)) ||
			err != nil && (!strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.remedy)) {
			t.Errorf("%s, with a zone at %q: %v", c.settings, c.zone, err)
		}
	}
}
