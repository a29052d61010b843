package handover

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/conf"
)

// classProperties are those that the streaming options set.
var classProperties = []string{
	inputFormatProperty, "stream.recordreader.class", "mapred.mapper.class", "mapred.combiner.class",
	"mapred.partitioner.class", "mapred.reducer.class", outputFormatProperty, lazyFormatProperty,
}

// checkClasses finds a missing class before any task has to. It looks only for those of the
// streaming options, which StreamJob too wants on the submitter's class path.
func checkClasses(props *conf.Config, classpath []string) error {
	var wanted []string
	for _, name := range classProperties {
		if source := props.Source(name); strings.HasPrefix(source, "-") && source != "-D" && source != "-jobconf" {
			wanted = append(wanted, props.Get(name))
		}
	}
	for _, entry := range classpath {
		places := []string{entry}
		if filepath.Base(entry) == "*" {
			places, _ = filepath.Glob(entry + ".[jJ][aA][rR]")
		}
		for _, place := range places {
			if wanted = notIn(place, wanted); len(wanted) == 0 {
				return nil
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	return fmt.Errorf("%s", missingClass(wanted[0]))
}

// notIn returns the classes that a jar or folder does not hold.
func notIn(place string, classes []string) []string {
	holds := func(file string) bool {
		_, err := os.Stat(filepath.Join(place, file))
		return err == nil
	}
	if jar, err := zip.OpenReader(place); err == nil {
		defer jar.Close()
		holds = func(file string) bool {
			return slices.ContainsFunc(jar.File, func(member *zip.File) bool { return member.Name == file })
		}
	}
	return slices.DeleteFunc(classes, func(class string) bool { return holds(strings.ReplaceAll(class, ".", "/") + ".class") })
}

func missingClass(class string) string {
	return "class not found: " + class + " is in no jar of -libjars and not in the Hadoop that runs the job. Check its name, or add its jar to -libjars"
}
