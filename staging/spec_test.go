package staging_test

import (
	"testing"
	"time"

	"bobbin/staging"
)

func TestLocalizedBytesCountEachCopyOnce(t *testing.T) {
	spec := staging.Spec{
		Binaries: []staging.Resource{{Path: "/bobbin", Size: 1}},
		Shipped: []staging.Resource{
			{Path: "/a.tar", Link: "x", Size: 10},
			{Path: "/a.tar", Link: "y", Size: 10},
			{Path: "/a.tar", Link: "z", Size: 10, Unpack: true},
			{Path: "/bobbin", Link: "b", Size: 1},
		},
		LibJars: []staging.Resource{{Path: "/lib.jar", Size: 100, ModTime: time.Now()}, {Path: "s3a://b/lib.jar", Size: 1000}},
	}
	if got := spec.LocalizedBytes(); got != 21 {
		t.Errorf("a native job has %d", got)
	}
	spec.JavaArgs = []string{"-mapper"}
	if got := spec.LocalizedBytes(); got != 101 {
		t.Errorf("a launcher has %d", got)
	}
}
