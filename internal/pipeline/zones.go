package pipeline

import (
	"fmt"
	"slices"

	"bobbin/conf"
	"bobbin/hdfsio"
)

// checkIntermediatePlace keeps what a step makes of an encryption zone's data from lying in the clear
// in a folder that the user has not named.
func (r *run) checkIntermediatePlace(s *step, read []hdfsio.Info) (err error) {
	if props := s.template.Props; s.output != "" || props.Typed(conf.EncryptionProperty) && !props.Read().Encrypts() {
		return nil
	}
	fromZone := slices.ContainsFunc(read, func(file hdfsio.Info) bool { return file.Encrypted })
	for _, source := range s.sources {
		if !fromZone && err == nil && source.output != "" {
			fromZone, err = hdfsio.InZone(r.FS, source.output)
		}
	}
	if !fromZone || err != nil {
		return err
	}
	if safe, err := hdfsio.InZone(r.FS, s.slot.root); safe || err != nil {
		return err
	}
	return s.Locate(fmt.Errorf("it reads an encryption zone, and its intermediate output would lie in the clear in %s; "+
		"give it or the last step an output in a zone, or set %s to false in its properties", s.slot.root, conf.EncryptionProperty))
}

// checkNotZoneRoot is for a folder that is to be replaced, whole or in part. What replaces it is made beside the output.
func (r *run) checkNotZoneRoot(s *step, folder hdfsio.Info) error {
	if !folder.Encrypted {
		return nil
	}
	if safe, err := hdfsio.InZone(r.FS, s.slot.root); safe || err != nil {
		return err
	}
	return &ExistsError{folder.Path, " and is the root of an encryption zone, so what replaced it would be in the clear; name a folder inside it"}
}
