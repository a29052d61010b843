package conf

import (
	"strings"
	"testing"
)

func TestHistoryStaysOnTheSitesFileSystem(t *testing.T) {
	const folder = "/tmp/hadoop-yarn/staging/history/done_intermediate"
	site := New()
	site.Set("fs.defaultFS", "hdfs://site", "core-site.xml")
	site.Set(frameworkProperty, "yarn", "mapred-site.xml")
	for options, want := range map[string]string{
		"":                                folder,
		"-fs s3a://bucket":                "hdfs://site" + folder,
		"-fs hdfs://other -jt other:8032": folder,
		"-fs s3a://bucket -D " + historyFolderProperty + "=hdfs://third/done": "hdfs://third/done",
	} {
		job, err := ParseStreaming(strings.Fields(options+" -input in -output out"), site)
		if err != nil {
			t.Fatal(err)
		} else if got := job.Props.HistoryFolder(); got != want {
			t.Errorf("%s: got %s, want %s", options, got, want)
		}
	}
}
