package fsshell

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"bobbin/hdfsio"
	"bobbin/internal/cli/console"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

const (
	checkpointLayout = "060102150405"
	maxCheckpoints   = 1000 // in one second
)

// checkpointTime also matches the names of Hadoop 1, which have no seconds.
var checkpointTime = lazy.Pattern{Text: `^\d{10}(\d\d)?`}

// expunge goes by the client's fs.trash.interval alone, as Delete.Expunge does.
func expunge(s *shell, operands []string) error {
	if s.has("fs") && s.options["fs"] == "" {
		return usageError("-fs needs a file system, such as hdfs://namenode:8020")
	}
	if len(operands) > 0 {
		s.logTrash("WARN", "-expunge takes no path, and ignores "+operands[0]+". -fs names a file system.")
	}
	read := s.cfg.Read()
	keepMinutes, removeStrays := max(read.Float("fs.trash.interval", 0), 0), read.Bool("fs.trash.clean.trashroot.enable", false)
	if read.Err() != nil {
		return read.Err()
	}
	folders, everyZone, err := s.fs.TrashFolders(s.options["fs"])
	if err != nil {
		return err
	} else if !everyZone {
		s.logTrash("WARN", "Only the superuser can list the encryption zones. To empty your trash in one, remove ZONE/.Trash/USER with -rm -r -skipTrash.")
	}
	for _, trash := range folders {
		first := func() error { return s.removeCheckpoints(trash, keepMinutes, removeStrays) }
		second := func() error { return s.makeCheckpoint(trash) }
		if s.has("immediate") {
			first, second = second, first
		}
		if err = first(); err == nil {
			err = second()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shell) makeCheckpoint(trash string) error {
	first := hdfsio.Join(trash, time.Now().Format(checkpointLayout))
	for attempt, name := 1, first; ; attempt, name = attempt+1, fmt.Sprintf("%s-%d", first, attempt) {
		switch err := s.fs.Move(hdfsio.Join(trash, "Current"), name); {
		case err == nil:
			s.logTrash("INFO", "Created trash checkpoint: "+fspath.Parse(name).Name)
			return nil
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case !errors.Is(err, fs.ErrExist) || attempt > maxCheckpoints:
			return err
		}
	}
}

func (s *shell) removeCheckpoints(trash string, keepMinutes float64, removeStrays bool) error {
	entries, err := s.fs.List(trash)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, shown := hdfsio.Base(entry.Path), fspath.Parse(entry.Path).Name
		stamp := checkpointTime.Get().FindString(name)
		made, unnamed := time.ParseInLocation(checkpointLayout[:max(len(stamp), 10)], stamp, time.Local)
		switch {
		case name == "Current" || s.stopped():
		case unnamed != nil && !removeStrays:
			s.logTrash("WARN", "Unexpected item in trash: "+shown+". Ignoring.")
		case unnamed != nil:
			s.logTrash("WARN", "Unexpected item in trash: "+shown+". Deleting.")
			err = s.fs.RemoveAll(entry.Path)
		case s.has("immediate") || time.Since(made).Minutes() > keepMinutes:
			if err = s.fs.RemoveAll(entry.Path); err == nil {
				s.logTrash("INFO", "Deleted trash checkpoint: "+shown)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shell) logTrash(level, text string) {
	if !console.Hides(level) {
		s.say("%s", console.LogLine(level, "fs.TrashPolicyDefault", text))
	}
}
