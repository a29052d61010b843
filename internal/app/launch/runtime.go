package launch

import (
	"fmt"
	"maps"
	"os"
	"strings"

	"bobbin/conf"
	"bobbin/internal/sys/lazy"
)

var (
	plainName  = lazy.Pattern{Text: `^\w+$`}
	plainValue = lazy.Pattern{Text: `^[\w ,.:/@=+-]*$`}
)

// RuntimeVariables are those of the master's by which a NodeManager chooses a container's runtime. A
// launcher runs the user's classes, so it belongs in that runtime too. They cannot travel in the spec,
// and so may hold nothing that a shell would read.
func RuntimeVariables(job *conf.Job) (map[string]string, error) {
	if !job.OnYARN {
		return nil, nil
	}
	variables, err := job.MasterVariables(os.Getenv)
	maps.DeleteFunc(variables, func(name, _ string) bool { return !strings.HasPrefix(name, conf.RuntimeVariables) })
	for name, value := range variables {
		if !plainName.Get().MatchString(name) || !plainValue.Get().MatchString(value) || job.Props.Secrets().Mask(value) != value {
			return nil, fmt.Errorf("YARN would write the master's variable %s into a shell script, so it may hold no secret, and only "+
				"letters, digits, blanks and _,.:/@=+-; give a list without quotes, as yarn.app.mapreduce.am.env.%[1]s", name)
		}
	}
	return variables, err
}
