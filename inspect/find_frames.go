package inspect

import (
	"slices"

	"recached/internal/words"
	"recached/replay"
)

func duplicates(k *checker) {
	rows := k.writes(func(_ int, w *replay.Write) bool { return w.CopyOf >= 0 })
	k.report(Finding{
		ID: "outbox-duplicate", Severity: Warning, Certain: true, Rows: rows, Remedy: Automatic,
		Symptom: "the queue fills up, and a copy that outlasts the server's mark runs a second time",
		Advice:  "keeps one row for each write",
	}, "%s a frame that is already queued", words.Counted(len(rows), "outbox row", "repeats", "repeat"))
}

func tooLarge(k *checker) {
	rows := k.writes(func(_ int, w *replay.Write) bool { return len(w.Frame) > replay.MaxFrame })
	k.report(Finding{
		ID: "frame-too-large", Severity: Error, Certain: true, Rows: rows, Remedy: ByName,
		Symptom: "the app reconnects without end, and nothing behind that write syncs",
		Advice:  "removes the write, which stays in the backup; or raise the server's limit",
	}, "%s over the server's default limit of 8 MiB, with %s behind", words.Counted(len(rows), "pending write", "is", "are"),
		words.Number(k.forecast.Count(replay.Waits)))
}

func refusedFrames(k *checker) {
	if first := slices.IndexFunc(k.Pending, func(w replay.Write) bool { return w.Refused() }); first >= 0 {
		rows := k.writes(func(_ int, w *replay.Write) bool { return w.Refused() })
		k.report(Finding{
			ID: "frame-refused", Severity: Error, Certain: true, Rows: rows, Remedy: ByName,
			Symptom: "the edit is dropped at the reconnect, and never reaches other devices",
			Advice:  "removes the write, which stays in the backup",
		}, "the server would refuse %s; %s%v", words.Count(len(rows), "pending write"), words.Pick(len(rows), "", "of the first, "), k.Pending[first].Problem)
	}
}

func queuedMessages(k *checker) {
	rows := k.writes(func(_ int, w *replay.Write) bool { return w.Name == "PUBLISH" && w.Client == "" })
	k.report(Finding{
		ID: "queued-pubsub", Severity: Warning, Certain: true, Rows: rows, Remedy: ByName,
		Symptom: "messages arrive late, or twice", Advice: "removes the messages, which stay in the backup",
	}, "%s queued, with no envelope to stop a repeat", words.Counted(len(rows), "published message", "is", "are"))
}

func outboxFull(k *checker) {
	if len(k.Pending) >= k.OutboxCap {
		k.report(Finding{
			ID: "outbox-full", Severity: Warning, Certain: true, Rows: []Evidence{k.write(0), k.write(len(k.Pending) - 1)},
			Symptom: "new writes throw; with no server, or before SDK 0.5, each drops the oldest queued write instead",
			Advice:  "let the app reconnect; use clear --outbox only if these writes should never sync",
		}, "the outbox holds %s, and its cap is %s", words.Count(len(k.Pending), "write"), words.Number(k.OutboxCap))
	}
}
