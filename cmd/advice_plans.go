package cmd

import (
	"recached/internal/words"
	"recached/migrate"
)

// planAdvice says what to do about the errors from planning a change.
func planAdvice() []advice {
	return []advice{
		adviceFor(migrate.ErrUnreadable, "To go on without what cannot be read, give --drop-unreadable."),
		adviceFor(migrate.ErrNewerWrites, "To restore it anyway, give --discard-newer."),
		adviceFor(migrate.ErrNoSuchWrite, "`recached inspect` lists them."),
		adviceFor(migrate.ErrKeysOnly, "To clear only the outbox, give --outbox."),
		adviceFor(migrate.ErrUnverified, "This is a bug. Please report it, with a dump from `recached export --redact`."),
		adviceForType(func(err *migrate.LiveKeysError) string {
			return "To plan the change for the present time, give --at " + words.Moment(err.Now) + "."
		}),
	}
}
