package conf

// AsTyped is a property's own text, and a command without the URL encoding that StreamJob gives it.
func (c *Config) AsTyped(name string) string {
	return decodeCommand(canonical(name), c.Unexpanded(name))
}
