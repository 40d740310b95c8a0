package report

// Page describes an HTML page that was written.
type Page struct {
	// Output is the page's file. It is empty if the page went to standard output.
	Output string `json:"output"`
	Bytes  int    `json:"bytes"`
	// Headline is the page's first sentence, and Problems are the ids of its errors and warnings.
	Headline string   `json:"headline"`
	Problems []string `json:"problems"`
	Privacy  `json:",inline"`
	// LeftOut says what the page leaves out in order to stay small.
	LeftOut  []string `json:"left_out"`
	Complete bool     `json:"complete"`
	Unknown  []string `json:"unknown"`
}

func (*Page) isReport() {}

// Privacy says whether a page holds the customer's data.
type Privacy struct {
	Redacted bool `json:"redacted"`
	// CustomerData is true if the page may hold some, even though it is redacted.
	CustomerData bool `json:"customer_data"`
	// Notice says so in words.
	Notice string `json:"notice"`
}
