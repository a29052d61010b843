package conf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

var siteFiles = []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml"}

// LoadSite returns the defaults overlaid with the site files in $HADOOP_CONF_DIR, or else in the
// configuration folder of $HADOOP_HOME. With neither variable set it returns the defaults.
func LoadSite(getenv func(string) string) (*Config, error) {
	c := New()
	c.getenv = getenv
	if dir := getenv("HADOOP_CONF_DIR"); dir != "" {
		// Going on without the folder would quietly run a cluster's job on this machine.
		if !isDir(dir) {
			return nil, fmt.Errorf("HADOOP_CONF_DIR is %s, which is not a folder; point it at the folder that holds core-site.xml, or unset it to run locally", dir)
		}
		c.dir = dir
	} else if home := getenv("HADOOP_HOME"); home != "" {
		if c.dir = filepath.Join(home, "etc", "hadoop"); !isDir(c.dir) {
			c.dir = filepath.Join(home, "conf")
		}
	} else {
		return c, nil
	}
	for _, name := range siteFiles {
		path := filepath.Join(c.dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := c.loadFile(path); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// LoadWithOptions reads the site's files and the generic options at the start of args, and returns the
// other arguments.
func LoadWithOptions(getenv func(string) string, args []string) (*Config, []string, error) {
	site, err := LoadSite(getenv)
	if err != nil {
		return nil, nil, err
	}
	return ParseGeneric(args, site)
}
