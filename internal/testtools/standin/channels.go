package standin

import "slices"

func (c *session) subscribe(channels []string) string {
	var replies []string
	for _, channel := range channels {
		if !slices.Contains(c.channels, channel) {
			c.channels = append(c.channels, channel)
		}
		replies = append(replies, array(bulk("subscribe"), bulk(channel), integer(len(c.channels))))
	}
	return c.sendAllButLast(replies)
}

func (c *session) unsubscribe(channels []string) string {
	var left, kept []string
	for _, channel := range c.channels {
		if len(channels) == 0 || slices.Contains(channels, channel) {
			left = append(left, channel)
		} else {
			kept = append(kept, channel)
		}
	}
	c.channels = kept
	if len(left) == 0 {
		return array(bulk("unsubscribe"), bulk(""), integer(0))
	}
	var replies []string
	for _, channel := range left {
		replies = append(replies, array(bulk("unsubscribe"), bulk(channel), integer(len(kept))))
	}
	return c.sendAllButLast(replies)
}

// sendAllButLast serves the commands that answer once for each channel. The last frame is returned as the reply.
func (c *session) sendAllButLast(replies []string) string {
	last := len(replies) - 1
	c.outgoing = append(c.outgoing, replies[:last]...)
	return replies[last]
}

func (c *session) publish(arguments []string) string {
	count := 0
	for _, listener := range c.server.sessions {
		if !slices.Contains(listener.channels, arguments[0]) {
			continue
		}
		message := bulks("message", arguments[0], arguments[1])
		if listener.protocol == 3 {
			message = asPush(message)
		}
		listener.push(message)
		count++
	}
	return integer(count)
}
