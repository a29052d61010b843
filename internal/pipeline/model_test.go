package pipeline

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const modelDays = 3

// A modelStep is a step of a random backfill, which a model works out day by day.
type modelStep struct {
	mapper    string // the day follows it
	readsLogs bool
	from      []int
	other     int // the step whose output it reads of the day that is shift away, or -1
	shift     int
	hasOutput bool
}

type model struct {
	*world
	steps []modelStep
	logs  [modelDays + 1]string
}

func newModel(t *testing.T, random *rand.Rand) *model {
	m := &model{world: newWorld(t, "")}
	for i := range 2 + random.IntN(4) {
		s := modelStep{mapper: string(rune('a' + i)), other: -1, shift: 2*random.IntN(2) - 1, hasOutput: true}
		for j, earlier := range m.steps {
			switch choice := random.IntN(4); {
			case choice == 0 && earlier.hasOutput:
				s.other = j
			case choice == 1:
				s.from = append(s.from, j)
			}
		}
		s.readsLogs = s.from == nil || random.IntN(3) == 0
		m.steps = append(m.steps, s)
	}
	for _, s := range m.steps {
		for _, j := range s.from {
			m.steps[j].hasOutput = random.IntN(2) == 0 || slices.ContainsFunc(m.steps, func(reader modelStep) bool { return reader.other == j })
		}
	}
	for i := range m.steps { // the days on either side
		m.writeOutput(fmt.Sprintf("s%d/29", i), "edge")
		m.writeOutput(fmt.Sprintf("s%d/%d", i, modelDays+1), "edge")
	}
	for day := 1; day <= modelDays; day++ {
		m.addLog(day)
	}
	m.each = []string{fmt.Sprint("day=2024-03-01..2024-03-0", modelDays)}
	return m
}

func (m *model) addLog(day int) {
	m.logs[day] += "+"
	m.write(fmt.Sprintf("logs/%d/%d", day, len(m.logs[day])), "+")
}

func (m *model) jobFile() string {
	text := "version: 2\ntimezone: UTC\nvars: {day: }\nexists: refresh\nsteps:\n"
	for i, s := range m.steps {
		text += fmt.Sprintf("- name: s%d\n  mapper: %s#\n", i, s.mapper)
		var inputs, from []string
		if s.readsLogs {
			inputs = append(inputs, "'logs/#'")
		}
		if s.other >= 0 {
			inputs = append(inputs, fmt.Sprintf("'s%d/${day%+dd:%%-d}'", s.other, s.shift))
		}
		for _, j := range s.from {
			from = append(from, fmt.Sprint("s", j))
		}
		for key, list := range map[string][]string{"input": inputs, "from": from} {
			if list != nil {
				text += fmt.Sprintf("  %s: [%s]\n", key, strings.Join(list, ", "))
			}
		}
		if s.hasOutput {
			text += fmt.Sprintf("  output: s%d/#\n", i)
		}
	}
	return strings.ReplaceAll(text, "#", "${day:%-d}")
}

// result is what a step makes. It shows all that went into it, so a step is due just if this has changed.
func (m *model) result(i, day int) (text string) {
	s := m.steps[i]
	if day < 1 || day > modelDays {
		return "edge"
	}
	if s.readsLogs {
		text = m.logs[day]
	}
	if s.other >= 0 {
		text += m.result(s.other, day+s.shift)
	}
	for _, j := range s.from {
		text += m.result(j, day)
	}
	return fmt.Sprint(text, ">", s.mapper, day)
}

// due returns the mappers of the jobs that bring the outputs up to date.
func (m *model) due() []string {
	jobs := map[string]bool{}
	for day := 1; day <= modelDays; day++ {
		feeds := map[int]bool{}
		for i, s := range slices.Backward(m.steps) {
			if s.hasOutput && m.output(fmt.Sprintf("s%d/%d", i, day)) != m.result(i, day) || !s.hasOutput && feeds[i] {
				jobs[fmt.Sprint(s.mapper, day)] = true
				for _, j := range s.from {
					feeds[j] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(jobs))
}

func TestRandomBackfillsAgreeWithAModel(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			m := newModel(t, random)
			for round := range 3 {
				m.write("job.yaml", m.jobFile())
				m.options.Parallel = 1 + random.IntN(modelDays)
				due, fault := m.due(), random.IntN(3)
				if fault == 0 && due != nil {
					m.fail(due[random.IntN(len(due))])
					_, _ = m.run()
				} else if fault == 1 {
					_, _ = m.runAs(doomed(), &faultyFS{FS: m.fs, mode: crash, at: 1 + random.IntN(1+15*len(due))})
				}
				m.fail()
				_, err := m.run()
				m.check(err)
				slices.Sort(m.ran)
				ran := slices.Compact(slices.Clone(m.ran))
				// A failed job runs twice, and so may those that a crash has cut short.
				if again := len(m.ran) - len(ran); m.due() != nil || !slices.Equal(ran, due) || fault == 0 && again > 1 || fault == 2 && again > 0 {
					t.Fatalf("round %d, fault %d: %v were due, %v ran, and %v are still due in\n%s", round, fault, due, m.ran, m.due(), m.jobFile())
				}
				m.expectNoLitter()
				if m.ran = nil; random.IntN(3) == 0 {
					m.steps[random.IntN(len(m.steps))].mapper += "x"
				} else {
					m.addLog(1 + random.IntN(modelDays))
				}
			}
		})
	}
}
