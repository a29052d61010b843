package conf

import "testing"

func TestVendorsCommittersRunNatively(t *testing.T) {
	for _, class := range []string{
		"org.apache.hadoop.mapred.DirectFileOutputCommitter",
		"org.apache.hadoop.mapred.DirectOutputCommitter",
		"com.aliyun.emr.fs.oss.commit.JindoOssCommitter",
	} {
		if err := parse(t, "-D mapred.output.committer.class="+class).CheckNative(); err != nil {
			t.Errorf("%s: %v", class, err)
		}
	}
	err := parse(t, "-D mapred.output.committer.class=com.example.DirectOutputCommitter").CheckNative()
	wantError(t, err, "needs Java", "-D mapred.output.committer.class=FileOutputCommitter")
}
