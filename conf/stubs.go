package conf

var defaults = []struct{ name, value string }{{"fs.defaultFS", "file:///"}}

func canonical(name string) string { return trim(name) }

func (c *Config) expand(value string) (string, error) { return value, nil }
