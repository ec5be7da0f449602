package soak

import (
	"time"

	"github.com/foretick/foretick"
)

// open sets the server's rules, fills its world and lets the first players in.
func (r *run) open() {
	srv := r.Server
	r.setInterest()
	if r.world != nil {
		r.world.open() // Its tick comes before the one that records the history.
	}
	srv.OnJoin(r.onJoin)
	srv.OnResume(func(peer *foretick.Peer) {
		p := r.byPeer[peer.ID()]
		p.earlierInputs = peer.Stats().Inputs.Received
		p.served = p.client
		p.takenOver = true
	})
	srv.OnLeave(r.onLeave)
	srv.OnTick(r.onTick)
	foretick.Judge(srv, r.judge)
	foretick.Receive(srv, func(peer *foretick.Peer, n message) { r.byPeer[peer.ID()].served.read(n, true) })
	*foretick.Single[board](srv) = board(r.randomState())
	if r.hasScroll() {
		r.changeScroll()
	}
	if r.Bot {
		foretick.Spawn(srv, r.addBot(), avatar(r.randomState()))
	}
	for range r.Players {
		r.join()
	}
}

func (r *run) setInterest() {
	srv := r.Server
	interest := foretick.Interest{Radius: r.Radius, Hysteresis: r.Hysteresis}
	if r.FilterTicks > 0 {
		interest.Filter = func(peer *foretick.Peer, id foretick.ID) foretick.Visibility {
			return r.visibility(peer.ID(), id, r.filterTick)
		}
	}
	srv.SetInterest(interest)
	if r.PredictTicks > 0 {
		srv.PredictWhen(func(peer *foretick.Peer, id foretick.ID) bool { return r.predicts(peer.ID(), id, r.filterTick) })
	}
}

func (r *run) addBot() *foretick.Peer {
	return foretick.AddBot(r.Server, func(*foretick.Peer) input { return input{Move: r.heading()} })
}

// phase counts the periods that have passed, each entity and player with its own start.
func phase(peer foretick.PeerID, id foretick.ID, tick, period int64) uint64 {
	return uint64((tick+int64(id%97))/period) + uint64(id%89) + uint64(peer)
}

func (s scenario) visibility(peer foretick.PeerID, id foretick.ID, tick int64) foretick.Visibility {
	if s.FilterTicks == 0 {
		return foretick.Visible
	}
	return foretick.Visibility(phase(peer, id, tick, s.FilterTicks) % 3)
}

func (s scenario) predicts(peer foretick.PeerID, id foretick.ID, tick int64) bool {
	return s.PredictTicks == 0 || phase(peer, id, tick, s.PredictTicks)%2 == 0
}

func (r *run) onJoin(peer *foretick.Peer) {
	if peer.IsBot() {
		return
	}
	joined, ok := foretick.JoinedWith[joinRequest](peer)
	p := r.players[joined.Player]
	if !ok || p.peer != nil {
		r.fail(lastingLinks, "%v joined twice, or without its join message", p)
	}
	p.peer, r.byPeer[peer.ID()] = peer, p
	peer.SetBudget(p.budget)
	p.served = p.client
	r.respawn(p)
}

func (r *run) respawn(p *player) {
	r.Server.Despawn(p.avatar)
	p.avatar = foretick.Spawn(r.Server, p.peer, avatar(r.randomState()))
	p.peer.Follow(p.avatar)
}

func (r *run) onLeave(peer *foretick.Peer) {
	if p := r.byPeer[peer.ID()]; p != nil && p.reason == "" {
		r.fail(lastingLinks, "the server lost %v: %v", p, peer.Err())
	}
}

func (r *run) randomState() state {
	return state{Pos: r.vector(side), Vel: r.heading(), Hint: 1 + uint16(r.IntN(1000)), Mark: 1 + uint16(r.IntN(1000))}
}

// heading returns a random direction or zero. Once the links have healed, it is always zero.
func (r *run) heading() [2]float32 {
	if r.healed || r.oneIn(3) {
		return [2]float32{}
	}
	return r.vector(1)
}

func (r *run) onTick(t foretick.Tick) {
	for _, p := range r.players {
		if p.reason == kicked {
			p.peer.Kick(p.reason)
		}
		if p.loading() {
			p.nextStep = 0
		}
	}
	if !r.healed {
		r.filterTick = t.Number
		dt := time.Second / time.Duration(r.Config.TickRate)
		r.sendMessages(dt, r.updateEntities(dt))
	}
	if r.beforeRecord != nil {
		r.beforeRecord()
	}
	r.recordIfDue(t)
}

func (r *run) recordIfDue(t foretick.Tick) {
	if t.Number%r.ticksPerSnapshot() == 0 {
		r.record()
	}
}

// updateEntities moves the motes, changes some entities at random, and replaces those that
// are gone. It returns the last mote that it spawned, or 0.
func (r *run) updateEntities(dt time.Duration) (newest foretick.ID) {
	count := map[*class]int{}
	for _, class := range r.classes {
		n := 0
		class.live(r.Server, func(id foretick.ID, e *state) {
			n++
			if class == motes && e.Vel != [2]float32{} {
				e.move(speed * float32(dt.Seconds()))
				e.Age += float32(dt.Seconds())
			}
			if r.every(r.ChangeEvery, dt) {
				r.changeEntity(class, id, e)
			}
		})
		count[class] = n
	}
	for range r.Motes - count[motes] {
		newest = foretick.Spawn(r.Server, nil, mote(r.randomState()))
		r.checkKnows(newest)
	}
	if r.Carts && count[carts] < 3 {
		foretick.Spawn(r.Server, r.anyPeer(), cart(r.randomState()))
	}
	if r.Lifts && count[lifts] < 2 {
		foretick.Spawn(r.Server, nil, lift(r.randomState()))
	}
	if r.Pucks && count[pucks] < 3 {
		foretick.Spawn(r.Server, r.anyPeer(), puck(r.randomState()))
	}
	return newest
}

func (r *run) changeEntity(class *class, id foretick.ID, e *state) {
	switch roll := r.IntN(10); {
	case roll == 0:
		e.Pos = r.vector(side)
		r.Server.Teleport(id)
	case roll == 1:
		e.Hint, e.Mark = e.Hint+1, e.Mark+1
	case roll == 2:
		e.Label++
	case class == avatars || class == bolts:
	case roll == 3:
		r.Server.Despawn(id)
	case roll <= 5 && class != lifts:
		r.Server.SetOwner(id, r.anyPeer())
	default:
		e.Vel = r.heading()
	}
}

// sendMessages sends messages and announcements to some of the players. They name the newest mote, if any.
func (r *run) sendMessages(dt time.Duration, newest foretick.ID) {
	for _, p := range r.players {
		if p.present() && r.every(300*ms, dt) {
			p.served.write(p.peer, &p.served.down, newest)
		}
	}
	if r.every(200*ms, dt) || newest != 0 && r.oneIn(4) {
		r.announce(newest, func(*player) bool { return !r.oneIn(3) })
	}
}

func (r *run) announce(about foretick.ID, audience func(*player) bool) {
	r.serial++
	foretick.Announce(r.Server, call{r.serial, about}, func(peer *foretick.Peer) bool {
		p := r.byPeer[peer.ID()]
		if p == nil || !audience(p) {
			return false
		}
		p.served.calls.expect(r.serial)
		return true
	})
}

// checkKnows checks Peer.Knows against the area of interest, for a mote that has just spawned.
func (r *run) checkKnows(id foretick.ID) {
	spawned := (*state)(foretick.Get[mote](r.Server, id))
	for _, p := range r.players {
		centre := foretick.Get[avatar](r.Server, p.avatar)
		if !p.present() || centre == nil {
			continue
		}
		near := r.Radius == 0 || spawned.distanceTo((*state)(centre)) <= r.Radius
		if want := near && r.visibility(p.peer.ID(), id, r.filterTick) != foretick.Hidden; p.peer.Knows(id) != want {
			r.fail(namedFirst, "Knows is not %v for %v and the new mote %d", want, p, id)
		}
	}
}

// checkStep runs in each step that the server gives an avatar.
func (r *run) checkStep(in input, step *foretick.Step) {
	p := r.byPeer[r.Server.Owner(step.Entity()).ID()]
	if p == nil {
		return
	}
	// A step may run once the tick that holds it is due.
	due := int64((r.Now()+ms)*time.Duration(r.Config.TickRate)/time.Second) * int64(r.Config.StepsPerTick)
	if n := step.Number(); n >= due || p.nextStep != 0 && n != p.nextStep {
		r.fail(keepsTime, "%v ran step %d when %d was next, and %d were due", p, n, p.nextStep, due)
	}
	if in.Frame != 0 && in.Frame < p.ranFrame || in.Press != 0 && in.Press <= p.ranPress {
		r.fail(inputsOnce, "%v ran frame %d with press %d, after frame %d and press %d", p, in.Frame, in.Press, p.ranFrame, p.ranPress)
	}
	p.nextStep = step.Number() + 1
	p.ranFrame = max(p.ranFrame, in.Frame)
	p.ranPress = max(p.ranPress, in.Press)
	r.pictureDiffers = in.Press != 0 && pictureHash(step) != in.PictureHash
}

// judge refuses some shots, and expects the rest to be confirmed to their player.
func (r *run) judge(cause foretick.Cause, e *shot) bool {
	p := r.byPeer[cause.Peer.ID()]
	if r.pictureDiffers && !cause.Clamped {
		r.fail(truePictures, "step %d of %v, showing %v, saw other motes than were drawn", cause.Step, p, cause.Shown)
	}
	accepted := r.healed || !r.oneIn(4)
	if accepted {
		p.served.shots.expect(e.Press)
	}
	return accepted
}
