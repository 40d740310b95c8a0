//go:build unix

package main

import "recached/replay"

// changingForms returns the commands that change a file or a server.
func changingForms() []commandForms {
	const consent = " --yes --drop-unreadable"
	done := says("\nDone.\n")
	changed := says(`"changed":true`)
	return []commandForms{{
		name: "send", line: "send cache --server URL" + consent, appliesTo: isCache,
		text: hasLines(pending), json: counts("/writes", pending), effect: serverRan(sendable),
	}, {
		name: "send --lost", line: "send cache --lost --server URL" + consent, appliesTo: isCache, prepare: deliverHalf,
		text: says("ws://"), json: counts("/writes", pendingOrLost), effect: serverRan(sendableOrLost),
	}, {
		name: "compact", line: "compact target" + consent, appliesTo: func(s *sweptCache) bool { return logRows(s) > 0 },
		prepare: copyCache, text: done, json: changed, effect: afterChange(hasSnapshot),
	}, {
		name: "repair", line: "repair target" + consent, appliesTo: isHoldSend,
		prepare: copyCache, text: done, json: changed, effect: hasNoClaims,
	}, {
		name: "repair", line: "repair target" + consent, appliesTo: isCache,
		prepare: copyCache, text: byEffect, json: byEffect, effect: afterChange(isRepaired),
	}, {
		name: "migrate", line: "migrate target" + consent, appliesTo: hasLog,
		prepare: copyCache, text: byEffect, json: byEffect, effect: afterChange(isMigrated),
	}, {
		name: "clear", line: "clear target" + consent, appliesTo: isCache,
		prepare: copyCache, text: done, json: changed, effect: targetHas(replay.Outbox, none),
	}, {
		name: "restore", line: "restore target --from cache" + consent, appliesTo: isReadable,
		prepare: copyEmpty, text: done, json: changed, effect: hasSameRows(targetFile),
	}, {
		name: "restore over", line: "restore target --from empty --discard-newer" + consent, appliesTo: isCache,
		prepare: copyCache, text: done, effect: targetHas(replay.Outbox, none),
	}, {
		name: "write", line: "write target --from commands --outbox-cap 10000000" + consent, appliesTo: isCache,
		prepare: copyCache, text: done, json: changed,
		effect: targetHas(replay.Outbox, func(s *sweptCache) int { return s.pending + s.distinct }),
	}, {
		name: "backups", line: "backups", appliesTo: anyKind, prepare: makeBackup,
		text: hasPendingCell, json: counts("/backups/0/pending", pending),
	}}
}

func copyCache(s *sweptCache) error { return copyFile(s.path(cacheFile), s.path(targetFile)) }
func copyEmpty(s *sweptCache) error { return copyFile(s.path(emptyFile), s.path(targetFile)) }

// makeBackup empties a copy of the cache, which saves a backup of all its rows.
func makeBackup(s *sweptCache) error {
	if err := copyCache(s); err != nil {
		return err
	}
	_, err := s.untimed("restore", targetFile, "--from", emptyFile, "--discard-newer", "--drop-unreadable", "--yes")
	return err
}

// deliverHalf gives the server the older half of the writes, unless some of them would be held.
func deliverHalf(s *sweptCache) error {
	if s.Held > 0 {
		return nil
	}
	for _, frame := range s.frames[:len(s.frames)/2] {
		s.server.DoFrame(frame)
	}
	return nil
}
