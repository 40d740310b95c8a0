package cmd

// sourceAdvice says what to do about the errors from finding, reading and changing a source.
func sourceAdvice() []advice {
	return []advice{}
}
