package server_test

import (
	"context"
	"testing"

	"github.com/coder/websocket"

	"recached/internal/testtools/standin"
	"recached/replay/server"
)

const benchmarkFrames = 10_000

func BenchmarkSend(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		conn := dial(b, server.Config{URL: startStandIn(b, standin.Options{}).URL})
		frames := increments(benchmarkFrames)
		b.StartTimer()
		if _, err := conn.Send(b.Context(), frames, 1000, always); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkBareWebSocket is what BenchmarkSend must keep up with.
func BenchmarkBareWebSocket(b *testing.B) {
	ctx := context.Background()
	for b.Loop() {
		b.StopTimer()
		webSocket, _, err := websocket.Dial(ctx, startStandIn(b, standin.Options{}).URL, nil) //nolint:bodyclose // None.
		frames := increments(benchmarkFrames)
		b.StartTimer()
		if err != nil {
			b.Fatal(err)
		}
		go func() {
			for _, frame := range frames {
				_ = webSocket.Write(ctx, websocket.MessageText, []byte(frame)) // A failure shows in the reads.
			}
		}()
		for range frames {
			if _, _, err := webSocket.Read(ctx); err != nil {
				b.Fatal(err)
			}
		}
	}
}
