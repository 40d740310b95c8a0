package cmd

// planAdvice says what to do about the errors from planning a change.
func planAdvice() []advice {
	return []advice{}
}
