package cmd_test

import (
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
)

// closedPort returns an address on this computer at which nothing listens.
func closedPort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// startRedis starts a server that speaks the same protocol as Recached's.
// It returns a function that runs a command there with redis-cli.
func (u *user) startRedis(password string) (ask func(command string) string, address string) {
	u.Helper()
	rig.RequireProgram(u.T, "redis-server")
	rig.RequireProgram(u.T, "redis-cli")
	address = closedPort()
	host, port, _ := strings.Cut(address, ":")
	server := exec.Command("redis-server",
		"--bind", host, "--port", port, "--requirepass", password, "--save", "", "--dir", u.TempDir())
	u.ok(server.Start())
	ask = func(command string) string {
		args := append([]string{"-h", host, "-p", port, "-a", password}, strings.Fields(command)...)
		reply, _ := exec.Command("redis-cli", args...).Output() // It fails until the server has started.
		return strings.TrimSpace(string(reply))
	}
	u.Cleanup(func() {
		u.ok(server.Process.Kill())
		_ = server.Wait() // Its error says that it was killed.
	})
	u.waitUntil("the server answers", func() bool { return ask("PING") == "PONG" })
	return ask, address
}

// localRows is the device's cache in sim's notation. The server has the same h, z, s and l, written in another order.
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

// serverCommands give the server its keys.
var serverCommands = []string{
	"SET todo:same 1",
	"SET todo:stale new",
	"SET todo:[new] x",
	"SET alone theirs",
	"HSET h b 2 a 1",
	"ZADD z inf n 0.1 m",
	"SADD s y x",
	"RPUSH l y x",
	"SET todo:count 40",
	"SET todo:text words",
}

// comparesWithServer checks what explain and check say about localRows, given the flags that name the server.
func (u *user) comparesWithServer(serverFlags ...string) {
	u.Helper()
	args := append([]string{u.dump(sim.Parse(localRows)), simAt}, serverFlags...)
	u.run(0, append([]string{"explain", "--live-query=todo:*"}, args...)...).says(
		"todo:same\tunchanged",
		"todo:stale\treplaced\told\tnew",
		"todo:gone\tremoved",
		"todo:[new]\tadded",
		"todo:count\treplaced\t2\t42\tyes",
		"refused", "not an integer",
		"5 local keys",
	)
	u.run(3, append([]string{"check", "--live-query=todo:*"}, args...)...).says("server-differs", `"alone"`)
	found := u.findings(append(args, "--live-query=*")...)
	if len(found) > 0 {
		u.Errorf("with a live query for every key, check found %v", found)
	}
}

func TestTheServersKeysFromAFile(t *testing.T) {
	u := newUser(t)
	var rows strings.Builder
	for i, command := range serverCommands {
		fmt.Fprintln(&rows, "wal", i, command)
	}
	state := u.run(0, "replay", "--json", u.dump(sim.Parse(rows.String()))).out
	u.comparesWithServer("--server-state", u.file("state.json", []byte(state)))
}

func TestTheServersKeysFromARunningServer(t *testing.T) {
	u := newUser(t)
	ask, address := u.startRedis("s3cret")
	for _, command := range serverCommands {
		ask(command)
	}
	u.run(1, "check", u.dump(sim.Empty()), "--server", address).says("RECACHED_PASSWORD")
	u.run(1, "check", u.dump(sim.Empty()), "--server", closedPort()).says("the address")

	u.env = []string{"RECACHED_PASSWORD=s3cret"}
	ask("CONFIG RESETSTAT")
	u.comparesWithServer("--server", "redis://"+address)

	// The server counts the commands that it is sent. The first of these is the test's own, and the others only read.
	allowed := strings.Fields("config|resetstat info auth ping scan type pttl get hgetall lrange smembers zrange")
	statistics := ask("INFO commandstats")
	for _, match := range regexp.MustCompile(`cmdstat_([^:]+):`).FindAllStringSubmatch(statistics, -1) {
		if !slices.Contains(allowed, match[1]) {
			t.Errorf("the server was sent %s", match[1])
		}
	}
	if !strings.Contains(statistics, "cmdstat_scan:") {
		t.Errorf("the server did not count recached's commands: %s", statistics)
	}
}
