package executor

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"bobbin/internal/hadoop/writable"
	"bobbin/internal/task/sorter"
	"bobbin/job/stat"
)

const (
	spreadKeys  = 32 // from each map
	hotKeyWidth = 80
)

// spreadOf puts the sketch of a map's output in the master's terms.
func (p *Plan) spreadOf(sketch *sorter.Sketch) *stat.Spread {
	spread := &stat.Spread{Records: sketch.Records, ByFields: sketch.Group != nil, Combined: p.combiner != nil}
	kind := p.shuffled.key
	if spread.ByFields {
		kind = writable.Text
	}
	for _, key := range sketch.Top(spreadKeys) {
		spread.Keys = append(spread.Keys, stat.KeyCount{Sum: key.Sum, Reducer: key.Partition, Text: p.keyLine(kind, key.Start), Records: key.Records})
	}
	return spread
}

// keyLine makes the start of a key fit to be stored and shown.
func (p *Plan) keyLine(kind writable.Kind, start []byte) string {
	if p.key != nil {
		return stat.HiddenKey
	}
	text, cut := p.secrets.Mask(string(start)), len(start) == sorter.SketchedBytes
	switch {
	case cut: // and so cannot be decoded
		text = text[:len(text)-p.secrets.Unfinished(text)]
	case kind != writable.Bytes && text == string(start): // a secret would not be found in hex
		text = p.secrets.Mask(string(kind.AppendText(nil, start)))
	}
	var line strings.Builder
	for width := 0; text != "" && width < hotKeyWidth; {
		_, size := utf8.DecodeRuneInString(text)
		quoted := strconv.Quote(text[:size])
		line.WriteString(quoted[1 : len(quoted)-1])
		text, width = text[size:], width+utf8.RuneCountInString(quoted)-len(`""`)
	}
	if cut || text != "" {
		line.WriteString("...")
	}
	return line.String()
}
