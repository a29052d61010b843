package ipc

import (
	"sync/atomic"
	"testing"

	"bobbin/internal/wire/hadooppb"
)

func TestOutagesThatAreWaitedOut(t *testing.T) {
	const (
		safeMode = "org.apache.hadoop.hdfs.server.namenode.SafeModeException"
		manual   = "Name node is in safe mode.\nIt was turned on manually."
		starting = "Name node is in safe mode.\nSafe mode will be turned off automatically in 9 seconds."
	)
	for _, c := range []struct {
		class, message string
		inJob, waits   bool
	}{
		{safeMode, starting, false, true},
		{safeMode, manual, true, true},
		{safeMode, manual, false, false},
		{"java.net.ConnectException", "No namenode available to invoke create", false, true},
	} {
		var tries atomic.Int32
		client := connectTo(t, Options{KnownToExist: c.inJob}, serve(t, func(r request) {
			if tries.Add(1) > 2 {
				echo(r)
				return
			}
			_, _ = r.conn.Write(frame(encode(&hadooppb.ReplyHeader{
				CallId: new(uint32(r.GetCallId())), Status: hadooppb.ReplyHeader_CALL_FAILED.Enum(), Exception: &c.class, Message: &c.message,
			})))
		}))
		if _, err := client.CallRaw(t.Context(), "create", []byte("x")); c.waits && err != nil || !c.waits && !IsRemote(err, "SafeModeException") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
