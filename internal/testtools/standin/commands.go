package standin

// A stage says which checks come before a command.
type stage int

const (
	// stageData commands come after every check.
	stageData stage = iota
	// stageSession commands need the password, but also run on a connection that has subscribed.
	stageSession
	// stageGreeting commands need nothing.
	stageGreeting
)

// A reach says what a command touches, and so what a sync token must grant.
type reach int

const (
	noKey reach = iota
	firstKey
	allKeys
	wholeServer
)

// A definition describes a command. Its functions get the arguments without the command's name.
type definition struct {
	// needs is the least number of arguments.
	needs   int
	stage   stage
	reach   reach
	isWrite bool
	// check refuses what the real server cannot parse. Unlike a refusal from run, that never uses up a wire id.
	check func(arguments []string) (refusal string)
	// isValue tells the arguments that need not be UTF-8.
	isValue func(index int) bool
	run     func(c *session, arguments []string) (reply string)
}

func isSecond(index int) bool  { return index == 1 }
func isItem(index int) bool    { return index > 0 }
func endsAPair(index int) bool { return index > 0 && index%2 == 0 }

var definitions = map[string]definition{
	"AUTH":  {needs: 1, stage: stageGreeting, run: (*session).auth},
	"HELLO": {stage: stageGreeting, run: (*session).hello},

	"SYNC":        {stage: stageSession, check: checkPatterns, run: (*session).sync},
	"QSUB":        {needs: 1, stage: stageSession, check: checkQuery, run: (*session).qsub},
	"SUBSCRIBE":   {needs: 1, stage: stageSession, run: (*session).subscribe},
	"UNSUBSCRIBE": {stage: stageSession, run: (*session).unsubscribe},
	"PUBLISH":     {needs: 2, stage: stageSession, isValue: isSecond, run: (*session).publish},

	"PING":   {run: (*session).ping},
	"CLIENT": {needs: 1, run: (*session).client},
	"INFO":   {reach: wholeServer, run: (*session).info},
	"SCAN":   {needs: 1, reach: wholeServer, check: checkScan, run: (*session).scan},

	"TYPE":     {needs: 1, reach: firstKey, run: (*session).typeOf},
	"TTL":      {needs: 1, reach: firstKey, run: (*session).ttl},
	"PTTL":     {needs: 1, reach: firstKey, run: (*session).pttl},
	"GET":      {needs: 1, reach: firstKey, check: checkKey, run: (*session).get},
	"JGET":     {needs: 1, reach: firstKey, check: checkKey, run: (*session).jget},
	"HGETALL":  {needs: 1, reach: firstKey, run: (*session).hgetall},
	"SMEMBERS": {needs: 1, reach: firstKey, run: (*session).smembers},
	"LRANGE":   {needs: 3, reach: firstKey, check: checkRange, run: (*session).lrange},
	"ZRANGE":   {needs: 3, reach: firstKey, check: checkSortedRange, run: (*session).zrange},

	"SET":    {needs: 2, reach: firstKey, isWrite: true, check: checkSet, isValue: isSecond, run: (*session).set},
	"DEL":    {needs: 1, reach: allKeys, isWrite: true, check: checkKeys, run: (*session).del},
	"INCRBY": {needs: 2, reach: firstKey, isWrite: true, check: checkIncrement, run: (*session).incrby},
	"JSET":   {needs: 3, reach: firstKey, isWrite: true, check: checkKey, run: (*session).jset},
	"JMERGE": {needs: 2, reach: firstKey, isWrite: true, check: checkKey, run: (*session).jmerge},
	"HSET":   {needs: 3, reach: firstKey, isWrite: true, check: checkFields, isValue: endsAPair, run: (*session).hset},
	"RPUSH":  {needs: 2, reach: firstKey, isWrite: true, check: checkKey, isValue: isItem, run: (*session).rpush},
	"SADD":   {needs: 2, reach: firstKey, isWrite: true, check: checkKey, run: (*session).sadd},
	"ZADD":   {needs: 3, reach: firstKey, isWrite: true, check: checkScores, run: (*session).zadd},
}
