package standin

import (
	"archive/zip"
	"io"
	"path"
	"path/filepath"
	"strings"

	"bobbin/internal/cli/typedfiles"
)

func (c call) jar() error {
	if len(c.args) == 0 {
		return c.lack()
	}
	args := c.args[1:]
	for len(args) > 0 && hasStockName(args[0]) { // a glob has matched several
		args = args[1:]
	}
	if !isStreamingJar(c.args[0], args) {
		return c.lack()
	}
	return c.Streaming(c.ctx, args)
}

func hasStockName(jar string) bool {
	match, _ := path.Match("hadoop*streaming*jar", strings.ToLower(filepath.Base(jar)))
	return match
}

// isStreamingJar goes by the name where it has to: scripts name a jar that is empty or absent, or leave
// a glob unexpanded.
func isStreamingJar(jar string, args []string) bool {
	if hasStockName(jar) {
		return true
	}
	if archive, err := zip.OpenReader(jar); err == nil {
		defer archive.Close()
		manifest, err := archive.Open("META-INF/MANIFEST.MF")
		if err != nil {
			return false
		}
		text, _ := io.ReadAll(io.LimitReader(manifest, 1<<20))
		return strings.Contains(string(text), "Main-Class: org.apache.hadoop.streaming.")
	}
	namesNoClass := len(args) == 0 || strings.HasPrefix(args[0], "-") || typedfiles.Has(args[0]) || strings.EqualFold(args[0], "streamjob")
	return namesNoClass && strings.Contains(strings.ToLower(filepath.Base(jar)), "stream")
}
