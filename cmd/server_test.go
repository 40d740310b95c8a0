package cmd_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"recached/internal/testtools/sim"
)

func (u *user) startRedis(password string) (*redis.Client, string) {
	u.Helper()
	address := closedPort()
	_, port, _ := strings.Cut(address, ":")
	server := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--requirepass", password, "--save", "", "--dir", u.TempDir())
	u.installed(server.Start())
	client := redis.NewClient(&redis.Options{Addr: address, Password: password})
	u.Cleanup(func() {
		client.Close()
		u.ok(server.Process.Kill())
		_ = server.Wait() // it was killed
	})
	for deadline := time.Now().Add(10 * time.Second); client.Ping(u.Context()).Err() != nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	return client, address
}

const localRows = `
	wal 0,A,0 SET todo:same 1
	wal 0,A,1 SET todo:stale old
	wal 0,A,2 SET todo:gone x
	wal 0,A,3 SET alone mine
	wal 0,A,4 HSET h a 1 b 2
	wal 0,A,5 ZADD z 0.1 m inf n
	wal 0,A,6 SADD s x y
	wal 0,A,7 RPUSH l y x
	wal 1,A,8 INCRBY todo:count 2
	wal 2,A,9 INCRBY todo:text 1
	out A,0 A:0 INCRBY todo:count 2
	out A,1 A:1 INCRBY todo:text 1`

var serverRows = []string{
	"SET todo:same 1", "SET todo:stale new", "SET todo:[new] x", "SET alone theirs", "HSET h b 2 a 1", "ZADD z inf n 0.1 m", "SADD s y x", "RPUSH l y x",
	"SET todo:count 40", "SET todo:text words",
}

func (u *user) reconciles(server ...string) {
	u.Helper()
	dump := u.dump(sim.Parse(localRows))
	u.run(0, append([]string{"explain", dump, simAt, "--live-query=todo:*"}, server...)...).says(
		"todo:same\tunchanged", "todo:stale\treplaced\told\tnew", "todo:gone\tremoved", "todo:[new]\tadded", "todo:count\treplaced\t2\t42\tyes",
		"refused (on the server, the key's value is not an integer)", "5 local keys are never reconciled")
	u.run(3, append([]string{"check", dump, simAt, "--live-query=todo:*"}, server...)...).says("server-differs", `"alone" differs from the server`)
	if found := u.findings(append([]string{dump, simAt, "--live-query=*"}, server...)...); len(found) > 0 {
		u.Errorf("covered keys have the findings %v", found)
	}
}

func TestServerStateFromAFile(t *testing.T) {
	u, rows := newUser(t), ""
	for i, row := range serverRows {
		rows += "wal " + string(rune('0'+i)) + " " + row + "\n"
	}
	u.reconciles("--server-state", u.file("state.json", []byte("\ufeff"+u.run(0, "replay", "--json", u.dump(sim.Parse(rows))).out)))
	u.run(1, "check", u.dump(sim.Empty()), "--server-state", u.dump(sim.Empty())).says("replay --json")
	u.run(2, "explain", u.dump(sim.Empty()), "--live-query=*").says("--server")
}

func TestServerStateOverRESP(t *testing.T) {
	u := newUser(t)
	client, address := u.startRedis("s3cret")
	for _, row := range serverRows {
		var args []any
		for arg := range strings.FieldsSeq(row) {
			args = append(args, arg)
		}
		u.ok(client.Do(u.Context(), args...).Err())
	}
	u.run(1, "check", u.dump(sim.Empty()), "--server", address).says("RECACHED_PASSWORD")
	u.run(1, "check", u.dump(sim.Empty()), "--server", closedPort()).says("check the address")

	u.env = []string{"RECACHED_PASSWORD=s3cret"}
	u.ok(client.ConfigResetStat(u.Context()).Err())
	u.reconciles("--server", "redis://"+address)
	for line := range strings.Lines(client.Info(u.Context(), "commandstats").Val()) {
		name, _, _ := strings.Cut(line, ":")
		if name, ok := strings.CutPrefix(name, "cmdstat_"); ok && !slices.Contains(strings.Fields("config|resetstat hello auth ping scan type pttl get hgetall lrange smembers zrange"), name) {
			t.Errorf("the server was sent %s", name)
		}
	}
}
