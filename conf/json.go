package conf

import (
	"encoding/json"
	"unicode/utf8"
)

type storedProperty struct {
	Value  string `json:"value"`
	Bytes  []byte `json:"bytes,omitempty"` // instead of Value, which JSON would alter, if it is not UTF-8
	Source string `json:"source,omitempty"`
	Site   bool   `json:"site,omitempty"` // so that the master is as lenient as the client
}

// MarshalJSON stores the values unexpanded, so that they expand where they are read.
func (c *Config) MarshalJSON() ([]byte, error) {
	stored := make(map[string]storedProperty, len(c.props))
	for name, p := range c.props {
		if utf8.ValidString(p.Value) {
			stored[name] = storedProperty{Value: p.Value, Source: p.Source, Site: p.FromSite}
		} else {
			stored[name] = storedProperty{Bytes: []byte(p.Value), Source: p.Source, Site: p.FromSite}
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON replaces the properties with those stored by MarshalJSON.
func (c *Config) UnmarshalJSON(data []byte) error {
	var stored map[string]storedProperty
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	c.props = make(map[string]property, len(stored))
	for name, p := range stored {
		c.props[canonical(name)] = property{Value: p.Value + string(p.Bytes), Source: p.Source, FromSite: p.Site}
	}
	return nil
}
