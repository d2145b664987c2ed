"""Tables in play: their clocks, and the updates that their subscribers are sent."""
