package pipeline

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"bobbin/conf"
	"bobbin/hdfsio"
)

func TestOnlyWrittenPartitionsAreReplaced(t *testing.T) {
	others := contents{"README": "r", "_metadata": "m", "part-00000": "", "d=9/notes.txt": "n", "_delta/log": "l", successMarker: ""}
	for name, c := range map[string]struct{ old, writes contents }{
		"no table yet":            {contents{}, parts("fresh", "d=1", "y=1/m=1", "y=1")},
		"stale parts go":          {parts("old", "d=1", "d=2").with(others), parts("fresh", "d=2", "d=3")},
		"siblings stay":           {parts("old", "y=1/m=1", "y=1/m=2", "y=2/m=1"), parts("fresh", "y=1/m=2", "y=1/m=3", "y=3/m=1")},
		"a key over old ones":     {parts("old", "a", "a/b", "a/c/d"), parts("fresh", "a")},
		"a key in an old one":     {parts("old", "a", "a/b"), parts("fresh", "a/b", "a/c/d")},
		"both among old ones":     {parts("old", "a", "a/b", "a/c", "a/c/d", "a/e"), parts("fresh", "a", "a/b", "a/c/d", "a/f/g")},
		"a key on the way to one": {parts("old", "a/b"), parts("fresh", "a")},
		"escaped names":           {parts("old", "%2Fetc", "%empty", "a b", "é", "%5FSUCCESS"), parts("fresh", "%2Fetc", "%empty", "a b", "é", "%2E./x")},
		"of Hive and Spark":       {contents{"d=1/000000_0": "h", "d=1/.000000_0.crc": "c", "d=1/_SUCCESS": ""}, contents{"d=1/part-00000.parquet": "p"}},
		"a person's folder":       {contents{"d=1/part-0": "o", "d=1/kept/notes": "n"}, parts("fresh", "d=1")},
		"side files":              {contents{"d=1/side-1": "o"}, contents{"d=1/part-0": "n", "d=2/side-2": "n"}},
	} {
		t.Run(name, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, inBucket bool) {
				w := newTableWorld(t, inBucket, c.old, c.writes.with(contents{"part-00007": ""}))
				before, err := readTree(w.fs, w.at("table"))
				w.check(err)
				for range 2 {
					w.check(w.run())
					w.expectTable(c.old.after(c.writes))
					w.expectNoLitter()
				}
				now, err := readTree(w.fs, w.at("table"))
				w.check(err)
				for name, info := range before {
					folder := parent(name)
					if info.Dir {
						folder = name
					}
					leadsToWritten := slices.ContainsFunc(slices.Collect(maps.Keys(c.writes)), func(file string) bool { return within(file, folder) })
					if name != "" && name != successMarker && !leadsToWritten && now[name].Version() != info.Version() {
						t.Errorf("%s has been touched", name)
					}
				}
			})
		})
	}
}

func TestAJobThatWritesNothingChangesNoTable(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, nil, contents{"part-00000": ""})
		w.check(w.run())
		w.expectTable(contents{successMarker: ""}) // for the steps that read it
		w.put("table", parts("old", "d=1"))
		before, err := readTree(w.fs, w.at("table"))
		w.check(err)
		w.check(w.run())
		now, err := readTree(w.fs, w.at("table"))
		w.check(err)
		if !maps.EqualFunc(before, now, func(a, b hdfsio.Info) bool { return a.Version() == b.Version() }) {
			t.Errorf("%v has become %v", before, now)
		}
		w.expectNoLitter()
	})
}

func TestWhatStandsInOnePartitionsWayStopsAll(t *testing.T) {
	for _, c := range []struct {
		obstacle, writes, problem string
	}{
		{"part-00000", "z/part-0", "is not partitioned, since it has part-00000"},
		{"000000_0", "z/part-0", "is not partitioned"},
		{"z/README", "z/part-0", "table/z already exists and holds README"},
		{"z/.gitignore", "z/part-0", "holds .gitignore"},
		{"z", "z/part-0", "table/z already exists and is a file"},
		{"z", "z/y/part-0", "table/z already exists and is a file"},
		{"z/side/part-0", "z/side", "table/z/side already exists and is a folder"},
		{"y=1/m=1/part-0.parquet", "y=1/part-0.parquet", "partitioned by other columns"},
		{"y=1/part-0.avro", "y=1/m=1/part-0.avro", "partitioned by other columns"},
	} {
		t.Run(c.obstacle, func(t *testing.T) {
			onBothStores(t, func(t *testing.T, inBucket bool) {
				old, writes := parts("old", "a"), parts("fresh", "a").with(contents{c.writes: "new"})
				w := newTableWorld(t, inBucket, old.with(contents{c.obstacle: "mine"}), writes)
				w.expectRefusal(c.problem)
				if early := strings.HasPrefix(c.problem, "is not partitioned"); early != (w.jobs == 0) {
					t.Errorf("%d jobs ran first", w.jobs)
				}
				top, _, _ := strings.Cut(c.obstacle, "/")
				w.check(w.fs.RemoveAll(w.at("table/" + top)))
				w.check(w.run())
				if w.expectTable(old.after(writes)); w.jobs != 1 {
					t.Errorf("the job ran %d times", w.jobs)
				}
			})
		})
	}
}

func TestAFileOutsideAnyPartitionIsNeitherDroppedNorPublished(t *testing.T) {
	for _, name := range []string{"side", "_stats", "part-00000"} {
		w := newTableWorld(t, false, parts("old", "a"), parts("fresh", "a").with(contents{name: "data"}))
		w.expectRefusal("the job wrote " + name + " at the top")
	}
}

func TestSideFilesThatARunPutInAPartitionGoWithIt(t *testing.T) {
	w := newTableWorld(t, false, nil, contents{"a/part-0": "1", "a/summary": "1"})
	w.check(w.run())
	for _, writes := range []contents{parts("2", "b"), {"a/part-0": "3", "a/totals": "3"}, parts("4", "a")} {
		w.writes = writes
		w.check(w.run())
	}
	w.expectTable(parts("2", "b").after(parts("4", "a")))
}

func TestEachJobKeepsItsBadRecords(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, nil, contents{"a/part-0": "1", "_rejected/map-0": "first"})
		w.check(w.run())
		w.writes = contents{"b/part-0": "2", "_rejected/map-0": "second"}
		w.put("table", contents{"b/README": "r"})
		w.expectRefusal("holds README")
		w.check(w.fs.RemoveAll(w.at("table/b")))
		w.check(w.run())
		w.writes = contents{"_rejected/map-0": "third"}
		w.check(w.run())
		w.expectTable(contents{"a/part-0": "1", "b/part-0": "2", successMarker: "",
			"_rejected/job_0/map-0": "first", "_rejected/job_1/map-0": "second", "_rejected/job_2/map-0": "third"})
	})
}

// listingFS notes the folders that are listed.
type listingFS struct {
	FS
	listed map[string]bool
}

func (f listingFS) List(dir string) ([]hdfsio.Info, error) {
	if _, name, found := strings.Cut(dir, "/table"); found {
		f.listed[name] = true
	}
	return f.FS.List(dir)
}

func TestTheRestOfATableIsNotRead(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, parts("old", "y=1/m=1", "y=1/m=2", "y=2/m=1", "y=3/m=1", "y=3/m=2"), parts("fresh", "y=1/m=2"))
		watched := listingFS{w.fs, map[string]bool{}}
		w.check(w.runAs(holder{}, watched))
		for name := range watched.listed {
			if !slices.Contains([]string{"", "/y=1/m=2", "/y=3", "/y=3/m=2"}, name) && !strings.Contains(name, originDir) { // the last is the sample
				t.Errorf("%s was listed", name)
			}
		}
	})
}

// finished returns a step of the table's whose job has written into a slot of w.
func (w *tableWorld) finished(in *workspace, name string, writes contents) *step {
	s := &step{Step: conf.Step{Exists: conf.ExistsReplacePartitions}, byKey: true, output: in.output, slot: slot{in, name}}
	w.put(s.slot.data(), writes.with(contents{successMarker: ""}))
	w.check(s.slot.finish(receipt{Job: name}))
	return s
}

// expectHeld compares where a slot's result is said to be: "data", "output" or "".
func (w *tableWorld) expectHeld(s *step, want string) receipt {
	w.Helper()
	own, err := s.slot.load()
	w.check(err)
	for place, dir := range map[string]string{"data": s.slot.data(), "output": s.output} {
		if holds, err := s.slot.holds(own, dir); err != nil || holds != (place == want) {
			w.Fatalf("holds gave %v and %v for the %s, want it in %q", holds, err, place, want)
		}
	}
	return own
}

func TestAReceiptNamesItsPartitionsAndHeedsNoOthers(t *testing.T) {
	onBothStores(t, func(t *testing.T, inBucket bool) {
		w := newTableWorld(t, inBucket, nil, nil)
		shared, err := lock(w.fs, w.at("table"), thisProcess())
		w.check(err)
		r := &run{batch: &batch{Runner: Runner{FS: w.fs}}}
		steps := []*step{
			w.finished(shared, "output-1", parts("1", "a", "y=1/m=1", "_rejected")),
			w.finished(shared, "output-2", parts("2", "a/b", "y=1/m=2", "_rejected")),
			w.finished(shared, "output-3", contents{}),
		}
		for _, s := range steps {
			w.expectHeld(s, "data")
			w.check(r.publish(s))
		}
		for i, want := range [][]string{{"a", "y=1/m=1"}, {"a/b", "y=1/m=2"}, {}} {
			if got := w.expectHeld(steps[i], "output").Partitions; got == nil || !slices.Equal(got, want) {
				t.Errorf("the receipt has %#v, want %q", got, want)
			}
		}
		// Those two fields are all that a later run has, whatever is in its slot by then.
		own := w.expectHeld(steps[0], "output")
		w.put(steps[0].slot.data(), parts("other", "a"))
		if holds, err := steps[0].slot.holds(receipt{Result: own.Result, Partitions: own.Partitions}, shared.output); !holds {
			t.Errorf("they were not found again: %v", err)
		}
		w.put("table", contents{"a/part-00000": "changed"})
		w.expectHeld(steps[0], "")
		w.expectHeld(steps[1], "output")
	})
}
