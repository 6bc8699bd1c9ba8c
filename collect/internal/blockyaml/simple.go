package blockyaml

// ParseSimple reads a document only if it is in the plain block style, on which all YAML libraries agree.
func ParseSimple(text string) (members map[string]any, isSimple bool) {
	return new(Parser).parseSimple(text)
}
