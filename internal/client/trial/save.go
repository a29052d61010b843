package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bobbin/conf"
	"bobbin/internal/store/local"
	"bobbin/internal/sys/proc"
	"bobbin/job/ids"
	"bobbin/job/stat"
	"bobbin/staging"
)

// Saved is an attempt's input in a file.
type Saved struct {
	File    string   `json:"file"`
	Bytes   int64    `json:"bytes"`
	Command string   `json:"command"`           // a line for sh that runs the program on it
	Shipped []string `json:"shipped,omitempty"` // what the program expects in its folder
}

func (r *replaying) program() string {
	if r.Attempt.Task.Kind == ids.Reduce {
		return r.job.Reduce.Command
	}
	return r.job.Map.Command
}

func (r *replaying) checkSaving() error {
	if r.program() == "" {
		return fmt.Errorf("%s ran a class that is built into bobbin, and no program, so it had no stdin; --show-output prints its records", r.Attempt)
	}
	if r.SaveInput != conf.Stdio && r.job.Props.Read().Encrypts() {
		return fmt.Errorf("the job has %s=true, so its records are written to no file in the clear; `--save-input -` prints them", conf.EncryptionProperty)
	}
	return nil
}

// save has run write the input. The file gets its name only when it is whole.
func (r *replaying) save(ctx context.Context, run func(input io.Writer) (stat.Attempt, error)) (result Replayed, err error) {
	saved := &Saved{File: r.SaveInput, Command: r.commandLine()}
	for _, resource := range r.spec.Shipped {
		saved.Shipped = append(saved.Shipped, resource.Link)
	}
	fill := func(file io.Writer) (err error) {
		if result.Attempt, err = run(counting{file, &saved.Bytes}); err == nil && result.Outcome != stat.AttemptSucceeded {
			return errors.New("the input could not be saved.\n" + result.Explanation())
		}
		return err
	}
	if result.Saved = saved; r.SaveInput == conf.Stdio {
		err = fill(printed{r.Stdout})
		return result, err
	}
	err = local.Save(ctx, r.SaveInput, fill)
	return result, err
}

type counting struct {
	io.Writer
	bytes *int64
}

func (c counting) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	*c.bytes += int64(n)
	return n, err
}

// commandLine spells the program for a shell, which would not cut its text into the words that Hadoop does.
func (r *replaying) commandLine() string {
	variables := []string{fmt.Sprint("mapreduce_task_partition=", r.Attempt.Task.Index)}
	if r.Attempt.Task.Kind == ids.Map {
		if parts := r.spec.Splits[r.Attempt.Task.Index].Parts; len(parts) == 1 {
			variables = append(variables, "mapreduce_map_input_file="+parts[0].Path)
		}
	}
	word := func(text string) string { return shellWord(r.secrets.Mask(text)) }
	line, shellName := "env", regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, variable := range append(variables, r.job.Env...) {
		name, _, _ := strings.Cut(variable, "=")
		switch {
		case variable == "HADOOP_ROOT_LOGGER=": // which every job has
		case shellName.MatchString(name) && r.secrets.Mask(variable) != variable: // a mask would override what the user exports
			line += fmt.Sprintf(` %s="${%[1]s?}"`, name)
		default:
			line += " " + word(variable)
		}
	}
	isShipped := func(name string) bool {
		return slices.ContainsFunc(r.spec.Shipped, func(resource staging.Resource) bool { return resource.Link == name })
	}
	command := proc.ParseCommand(r.program())
	stages := command.Stages(func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil || isShipped(filepath.Clean(name))
	})
	if len(stages) > 1 {
		command.Words = []string{"sh", "-c", "PATH=.:$PATH; " + command.Text}
	} else if isShipped(command.Words[0]) {
		command.Words[0] = "./" + command.Words[0]
	}
	for _, text := range command.Words {
		line += " " + word(text)
	}
	if r.SaveInput != conf.Stdio {
		line += " < " + shellWord(r.SaveInput)
	}
	return line
}

func shellWord(text string) string {
	if plain, _ := regexp.MatchString(`^[\w@%+=:,./-]+$`, text); plain {
		return text
	}
	return proc.ShellQuote(text)
}
