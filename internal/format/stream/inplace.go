package stream

import (
	"bytes"
	"os"

	"bobbin/internal/sys/mapped"
	"bobbin/internal/sys/vector"
)

// LeastInPlace is the size of the smallest block that LinesInPlace gives.
const LeastInPlace = BlockSize / 2

// LinesInPlace passes over whole lines of a plain local file without reading them, if they end in LF alone, and
// returns them as [mapped.Range] does. None is longer than limit. It returns none if the window has to be used.
func (s *Source) LinesInPlace(limit int64) (block []byte, lines int) {
	file, isLocal := s.File.(*os.File)
	from := s.Position()
	if !isLocal || s.Codec != nil || s.needsWindow || limit < BlockSize || s.Part.Length < mapped.WorthIt || s.End-from < BlockSize {
		return nil, 0
	}
	s.inPlace.File, s.inPlace.End = file, s.End
	var hasCR bool
	ok := s.inPlace.Look(from, BlockSize, func(text []byte) {
		if lines, hasCR = vector.CountLines(text); lines > 0 {
			block = text[:bytes.LastIndexByte(text, '\n')+1]
		}
	})
	if s.needsWindow = !ok || hasCR; s.needsWindow || len(block) < LeastInPlace {
		return nil, 0
	}
	end := from + int64(len(block))
	s.BytesRead, s.fileOffset, s.midLine = s.BytesRead+end-s.fileOffset, end, false
	s.Reset(s.src, end)
	return block, lines
}
