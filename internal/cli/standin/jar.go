package standin

import (
	"archive/zip"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"bobbin/internal/cli/exit"
	"bobbin/internal/cli/typedfiles"
	"bobbin/internal/sys/lazy"
)

func (c call) jar() error {
	if len(c.args) == 0 {
		return c.lack()
	}
	args := c.args[1:]
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && hasStockName(args[0]) { // a glob has matched several
		args = args[1:]
	}
	if !isStreamingJar(c.args[0], args) {
		return c.lack()
	}
	err := c.Streaming(c.ctx, args)
	if errors.As(err, new(*exit.LackError)) && mainClass(c.args[0]) == "" { // Hadoop could not open this jar
		c.name, c.typed = "mapred", append([]string{"streaming"}, args...)
		return c.passOn(err)
	}
	return err
}

func hasStockName(jar string) bool {
	match, _ := path.Match("hadoop*streaming*jar", strings.ToLower(filepath.Base(jar)))
	return match
}

// isStreamingJar goes by the name where it has to: scripts name a jar that is empty or absent, or leave
// a glob unexpanded.
func isStreamingJar(jar string, args []string) bool {
	if class := mainClass(jar); class != "" {
		return strings.HasPrefix(class, "org.apache.hadoop.streaming.")
	}
	namesNoClass := len(args) == 0 || strings.HasPrefix(args[0], "-") || typedfiles.Has(args[0]) || strings.EqualFold(args[0], "streamjob")
	return namesNoClass && strings.Contains(strings.ToLower(filepath.Base(jar)), "stream")
}

var mainClassLine = lazy.Pattern{Text: `(?m)^Main-Class: *(\S+)`}

// mainClass returns what a jar's manifest names, or "".
func mainClass(jar string) string {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return ""
	}
	defer archive.Close()
	manifest, err := archive.Open("META-INF/MANIFEST.MF")
	if err != nil {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(manifest, 1<<20))
	if match := mainClassLine.Get().FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
