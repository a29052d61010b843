package executor

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/task/builtin"
)

const (
	sampledSplits  = 16
	sampledRecords = 200_000 // read from all those splits together
	sampledKeys    = 50_000
	maxSampledKey  = 2048 // longer keys are not sampled
)

// NeedsSampling reports whether SampleKeys must run before the job does.
func (p *Plan) NeedsSampling() bool { return p.classes.Sampled }

// SampleKeys chooses the split points of a totally ordered job, and returns a
// copy of the job that has them. It runs the mapper, in a's folders, over the
// first records of some splits. The same input gives the same points.
func (p *Plan) SampleKeys(ctx context.Context, a Attempt, splits []hdfsio.Split) (*conf.Job, error) {
	chosen := min(len(splits), sampledSplits)
	if a.OutputDir == "" {
		a.OutputDir = "file:" + a.ScratchDir
	}
	keys := reservoir{source: *rand.NewPCG(1, 2)}
	for i := range chosen {
		a.ID.Task.Index = i * len(splits) / chosen
		a.Split = splits[a.ID.Task.Index]
		a.Split.Records = int64(sampledRecords / chosen)
		before := keys
		sample := func(a Attempt) (Result, error) {
			keys = before // without those of a run that failed
			keys.kept = slices.Clone(before.kept)
			return p.execute(ctx, a, &p.mapper, func(r *run) error {
				return r.runMapper(func(k kinds, produce func(*sink) error) error {
					if err := p.checkShuffled(k); err != nil {
						return err
					}
					return produce(&sink{write: keys.offer})
				})
			})
		}
		var err error
		if room := ReadMaxRejected(p.job.Props.Read()); room > 0 {
			_, err = SetAside(a, room, sample)
		} else {
			_, err = sample(a)
		}
		if err != nil {
			return nil, err
		}
	}
	points, err := p.classes.SplitPoints(p.shuffled.key, keys.kept)
	job := *p.job
	job.Props = job.Props.Clone()
	job.Props.Set(builtin.PointsProperty, points, "a sample of the input")
	return &job, err
}

// reservoir keeps an even sample of the keys that it is offered.
type reservoir struct {
	source  rand.PCG
	offered int64
	kept    [][]byte
}

func (r *reservoir) offer(key, _ []byte) error {
	if len(key) > maxSampledKey {
		return nil
	}
	if r.offered++; len(r.kept) < sampledKeys {
		r.kept = append(r.kept, bytes.Clone(key))
	} else if i := rand.New(&r.source).Int64N(r.offered); i < sampledKeys {
		r.kept[i] = bytes.Clone(key)
	}
	return nil
}
