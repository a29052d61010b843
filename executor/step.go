package executor

import (
	"fmt"
	"strings"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
	"bobbin/internal/sys/proc"
)

// framing is how records are laid out in a pipe.
type framing int

const (
	text framing = iota
	keyOnlyText
	rawBytes
	typedBytes
)

// kinds are the classes of a stream's keys and values.
type kinds struct{ key, value writable.Kind }

func kindsOf(key, value writable.Kind) kinds { return kinds{key, value} }

func (k kinds) String() string { return fmt.Sprintf("%v keys and %v values", k.key, k.value) }

// kinds returns what a program's output is read as.
func (f framing) kinds() kinds {
	return [...]kinds{
		text:        {writable.Text, writable.Text},
		keyOnlyText: {writable.Text, writable.Null},
		rawBytes:    {writable.Bytes, writable.Bytes},
		typedBytes:  {writable.TypedBytes, writable.TypedBytes},
	}[f]
}

// step is a mapper, combiner, reducer or debug script.
type step struct {
	role    string
	name    string       // the command or the class
	command proc.Command // without words for a class

	input, output   framing
	ignoreKey       bool
	inputSeparator  []byte
	outputSeparator []byte
	keyFields       int
}

func (s *step) isCommand() bool { return len(s.command.Words) > 0 }

func (s *step) failure(ended, cause string) *Failure {
	return &Failure{Role: s.role, Command: s.name, Ended: ended, Cause: cause}
}

// newStep reads the pipe settings of side, which is "map" or "reduce".
func newStep(props *conf.Reader, role, side, command, class string) (*step, error) {
	s := &step{role: role, name: class}
	if command == "" {
		return s, nil
	}
	if s.name, s.command = command, proc.ParseCommand(command); !s.isCommand() {
		return nil, fmt.Errorf("the %s `%s` names no program", role, command)
	}
	separator := func(name string) []byte {
		if value := props.Raw(name, ""); value != "" {
			return []byte(value)
		}
		return []byte{'\t'}
	}
	s.inputSeparator = separator("stream." + side + ".input.field.separator")
	s.outputSeparator = separator("stream." + side + ".output.field.separator")
	// Hadoop's manual gives the reducer's setting without "key".
	fields := 1
	if side == "reduce" {
		fields = props.Int("stream.num.reduce.output.fields", 1)
	}
	s.keyFields = max(props.Int("stream.num."+side+".output.key.fields", fields), 1)

	var err error
	if s.input, err = readFraming(props, "stream."+side+".input.writer.class", "InputWriter"); err != nil {
		return nil, err
	}
	s.output, err = readFraming(props, "stream."+side+".output.reader.class", "OutputReader")
	return s, err
}

func readFraming(props *conf.Reader, property, suffix string) (framing, error) {
	const classPrefix = "org.apache.hadoop.streaming.io."
	class := props.String(property, classPrefix+"Text"+suffix)
	switch strings.TrimSuffix(strings.TrimPrefix(class, classPrefix), suffix) {
	case "Text":
		return text, nil
	case "KeyOnlyText":
		return keyOnlyText, nil
	case "RawBytes":
		return rawBytes, nil
	case "TypedBytes":
		return typedBytes, nil
	}
	return text, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s is %s, a class that bobbin does not have", property, class)}
}
