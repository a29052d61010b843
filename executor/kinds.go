package executor

import (
	"errors"
	"fmt"
	"strings"

	"bobbin/conf"
	"bobbin/internal/hadoop/writable"
	"bobbin/internal/task/builtin"
)

const (
	mapKeyProperty   = "mapreduce.map.output.key.class"
	mapValueProperty = "mapreduce.map.output.value.class"
)

// checkKinds follows the classes of keys and values through the job, and makes
// each built-in class once to check its settings.
func (p *Plan) checkKinds(props *conf.Reader) (err error) {
	if p.shuffled, err = p.mapOutputKinds(props); err != nil || p.job.Reduces == 0 {
		return err
	}
	if _, err := p.classes.NewOrder(p.shuffled.key); err != nil {
		return err
	}
	if _, err := p.classes.NewPartitioner(p.shuffled.key, nil); err != nil {
		return err
	}
	if p.combiner != nil {
		combined, err := p.reducedKinds(p.combiner)
		if err != nil {
			return err
		}
		if combined != p.shuffled {
			return fmt.Errorf("the combiner %s gives %v, but the mapper gives %v; they must agree (a command's are set by stream.map.output and stream.reduce.output)",
				p.combiner.name, combined, p.shuffled)
		}
	}
	_, err = p.reducedKinds(p.reducer.step)
	return err
}

// reducedKinds returns what a reducer or combiner gives.
func (p *Plan) reducedKinds(s *step) (kinds, error) {
	if s.isCommand() {
		return s.output.kinds(), nil
	}
	reducer, err := p.newReducer(s)
	if err != nil {
		return kinds{}, err
	}
	return kindsOf(reducer.Kinds()), nil
}

func (p *Plan) newReducer(s *step) (builtin.Reducer, error) {
	return p.classes.NewReducer(s.name, s == p.combiner, p.shuffled.key, p.shuffled.value)
}

func (p *Plan) mapOutputKinds(props *conf.Reader) (kinds, error) {
	if p.mapper.isCommand() {
		return p.mapper.output.kinds(), nil
	}
	mapper, err := p.classes.NewMapper(p.mapper.name, p.input.Key, p.input.Value)
	if err != nil {
		return kinds{}, err
	}
	output := kindsOf(mapper.Kinds())
	passesOn := p.mapper.name == builtin.IdentityMapper || strings.HasSuffix(p.mapper.name, ".InverseMapper")
	if !p.input.KindsVary || !passesOn || p.job.Reduces == 0 {
		return output, nil
	}
	// Only the files know, so the job must say, as it must for Hadoop.
	key, keyErr := declaredKind(props, mapKeyProperty, "mapreduce.job.output.key.class", writable.Long)
	value, valueErr := declaredKind(props, mapValueProperty, "mapreduce.job.output.value.class", writable.Text)
	return kinds{key, value}, errors.Join(keyErr, valueErr)
}

func declaredKind(props *conf.Reader, property, inherited string, fallback writable.Kind) (writable.Kind, error) {
	class := props.String(property, props.String(inherited, fallback.Class()))
	kind, ok := writable.KindOf(class)
	if !ok {
		return kind, &conf.NeedsJavaError{Reason: fmt.Sprintf("the map output has the class %s, which bobbin does not have", class)}
	}
	return kind, nil
}

// checkShuffled fails unless a built-in mapper gives what the reducers expect.
func (p *Plan) checkShuffled(actual kinds) error {
	if actual == p.shuffled {
		return nil
	}
	return fmt.Errorf("the mapper gives %v for this input, but the job expects %v; set -D %s=%s -D %s=%s",
		actual, p.shuffled, mapKeyProperty, actual.key.Class(), mapValueProperty, actual.value.Class())
}
