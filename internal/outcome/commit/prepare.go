package commit

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bobbin/hdfsio"
	"bobbin/internal/outcome/history"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

// Accepted is the attempt that counts for a task, and the files that it reported.
type Accepted struct {
	Attempt ids.Attempt
	Files   []stat.File
}

// An UnfitError says why the accepted files cannot be committed, however often that is tried.
type UnfitError struct{ Reason string }

func (e *UnfitError) Error() string { return e.Reason }

func takenAway(path string) error {
	return &UnfitError{path + " was removed or changed before the job had committed its output: keep other programs out of _temporary, and run the job again"}
}

// moveOverhead is more than a Move takes in a verdict beside its names.
const moveOverhead = 150

// Prepare returns the manifest with which a master may propose to commit. It makes no final name.
func (o Output) Prepare(master int, marker bool, accepted []Accepted) (*history.Manifest, error) {
	if marker {
		if err := o.writeMarker(master); err != nil {
			return nil, err
		}
	}
	if err := o.each(len(accepted), func(i int) error { return o.verify(accepted[i]) }); err != nil {
		return nil, err
	}
	taken, err := o.written()
	if err != nil {
		return nil, err
	}
	_, markedEarly := taken[SuccessMarker]
	moves, err := o.resolve(accepted, taken)
	if err != nil {
		return nil, err
	}
	// This comes last, so that everything above was seen under the claim.
	if held, err := o.holds(master); !held {
		return nil, cmp.Or(err, takenAway(o.temporary()))
	}
	return &history.Manifest{Master: master, Marker: marker, MarkedEarly: markedEarly, Moves: moves}, nil
}

// writeMarker needs no Put, since an empty file is always whole.
func (o Output) writeMarker(master int) error {
	file, err := o.FS.CreateFor(o.marker(master), hdfsio.Join(o.Dir, SuccessMarker))
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case absent(err):
		return takenAway(o.work())
	case err != nil:
		return err
	}
	if err = file.Close(); err != nil {
		file.Abort()
	}
	return err
}

func (o Output) verify(a Accepted) error {
	if len(a.Files) == 0 {
		return nil
	}
	found, err := o.Files(a.Attempt)
	if err != nil || slices.Equal(found, a.Files) {
		return err
	}
	there := make(map[stat.File]bool, len(found))
	for _, file := range found {
		there[file] = true
	}
	for _, file := range a.Files {
		if !there[file] {
			return takenAway(o.source(history.Move{Attempt: a.Attempt, File: file}))
		}
	}
	return nil
}

func (o Output) source(m history.Move) string { return o.AttemptDir(m.Attempt) + "/" + string(m.Name) }

func (o Output) target(m history.Move) string {
	return hdfsio.Join(o.Dir, string(cmp.Or(m.To, m.Name)))
}

// holder is what has a final name: a task's file or, without an attempt, one that is in OUT already.
type holder = history.Move

// resolve joins folders of one name, as FileOutputCommitter does. Where that would overwrite a file,
// and so lose a task's output in silence, both are kept.
func (o Output) resolve(accepted []Accepted, taken map[stat.Name]holder) (moves []history.Move, err error) {
	var fixed, files []history.Move
	for _, a := range accepted {
		for _, file := range a.Files {
			if move := (history.Move{Attempt: a.Attempt, File: file}); file.Folder || file.Pending {
				fixed = append(fixed, move)
			} else {
				files = append(files, move)
			}
		}
	}
	size := 0
	for _, move := range append(fixed, files...) { // only those files can be given another name
		needed, err := o.place(&move, taken)
		if err != nil {
			return nil, err
		} else if !needed {
			continue
		}
		taken[cmp.Or(move.To, move.Name)], moves = move, append(moves, move)
		if size += moveOverhead + len(move.Name) + len(move.To); size > history.MaxFileBytes/2 {
			return nil, &UnfitError{fmt.Sprintf("the job has written over %d files, more than it can commit: use fewer tasks or a coarser key", len(moves))}
		}
	}
	return moves, nil
}

// written finds what tasks have put straight into OUT.
func (o Output) written() (map[stat.Name]holder, error) {
	taken := map[stat.Name]holder{}
	err := hdfsio.Walk(o.FS, hdfsio.Info{Path: o.Dir, Dir: true}, func(name string, info hdfsio.Info) error {
		if name == "/"+temporary {
			return fs.SkipDir
		} else if name != "" {
			taken[stat.Name(name[1:])] = holder{File: describe(name, info)}
		}
		return unlessLink(info)
	})
	if absent(err) {
		return nil, takenAway(o.Dir)
	}
	return taken, err
}

// place finds a free name for a move, unless what it would bring is there already.
func (o Output) place(move *history.Move, taken map[stat.Name]holder) (needed bool, err error) {
	first, clash := taken[move.Name]
	switch {
	case !clash:
		return true, nil
	case move.Folder && !first.Folder:
		return false, &UnfitError{fmt.Sprintf("%s wrote a folder named %s, and a file of that name is in the output already: give them different names", move.Attempt, move.Name)}
	case move.Folder:
		return false, nil
	case move.Pending:
		return false, &UnfitError{fmt.Sprintf("%s wrote %s, and a program has put something of that name in the output too: give that another name", move.Attempt, move.Name)}
	case first.File == move.File && !move.Link:
		if same, err := o.sameBytes(*move, first); same || err != nil {
			return false, err
		}
	}
	for move.To = move.Name; clash; _, clash = taken[move.To] {
		// The task's number goes in front, since the suffix says how the file is compressed.
		dir, base := path.Split(string(move.To))
		name := strings.TrimLeft(base, "_.")
		move.To = stat.Name(dir + strings.TrimSuffix(base, name) + strings.Replace(move.Attempt.Task.String(), "_", "-", 1) + "-" + name)
	}
	return true, nil
}

func (o Output) sameBytes(move history.Move, first holder) (bool, error) {
	theirs := o.source(first)
	if first.Attempt == (ids.Attempt{}) {
		theirs = o.target(first)
	}
	a, err := o.digest(o.source(move))
	if err != nil {
		return false, err
	}
	b, err := o.digest(theirs)
	return a == b, err
}

func (o Output) digest(path string) (string, error) {
	file, err := o.FS.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return string(sum.Sum(nil)), err
}

// Clashes words for the user the files that a manifest renames. It is "" if there are none.
func (o Output) Clashes(manifest *history.Manifest) string {
	count, example := 0, ""
	for _, move := range manifest.Moves {
		if move.To != "" {
			count, example = count+1, cmp.Or(example, o.target(move))
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%d output file(s) had the same name as another task's. Hadoop would keep only one; "+
		"bobbin keeps all, with the task's number in front, such as %s", count, example)
}
