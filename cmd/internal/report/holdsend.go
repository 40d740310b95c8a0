package report

import "recached/inspect/holdsend"

// Items is an overview of a HoldSend outbox.
type Items struct {
	Header  `json:",inline"`
	Verdict `json:",inline"`
	Version uint64 `json:"version"`
	// Sender and Durability are nil unless the outbox was read from a running browser.
	Sender     *holdsend.Sender `json:"sender,omitzero"`
	Durability *Durability      `json:"durability,omitzero"`
	Items      []holdsend.Item  `json:"items"`
	// Limits tells the user which items may exist although they are not in the database.
	Limits string `json:"cannot_know"`
}

// Flush is what HoldSend would do with each item the next time that it tries to send.
type Flush struct {
	Header `json:",inline"`
	// Policy says in words which settings of the app the forecast assumes.
	Policy string          `json:"policy"`
	Items  []holdsend.Item `json:"items"`
	// OneNamed is set if the user asked about one item, whose request is then shown too.
	OneNamed bool `json:"-"`
}
