package console

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"bobbin/internal/sys/hadoopcmd"
)

var levels = []string{"INFO", "WARN", "ERROR", "FATAL", "OFF"}

// Hides reports whether log lines of a level are to be kept off stderr.
func Hides(level string) bool { return slices.Contains(hiddenLevels(), level) }

// hiddenLevels are those that the root logger which Hadoop's scripts would choose keeps off the console.
// bobbin writes no log file, so with another appender errors are still shown.
func hiddenLevels() []string {
	logger := cmp.Or(os.Getenv("HADOOP_ROOT_LOGGER"), os.Getenv("HADOOP_LOGLEVEL")+",console")
	for _, variable := range hadoopcmd.OptionVariables {
		for _, option := range hadoopcmd.Definitions(os.Getenv(variable)) {
			if option.Name == "hadoop.root.logger" {
				logger = option.Value
			}
		}
	}
	level, appenders, _ := strings.Cut(strings.ToUpper(logger), ",")
	least := slices.Index(levels, strings.TrimSpace(level))
	if !strings.Contains(appenders, "CONSOLE") {
		least = max(least, slices.Index(levels, "ERROR"))
	}
	return levels[:max(least, 0)]
}
