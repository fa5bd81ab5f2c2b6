// Two peers in one process, with synthetic presses. They play over the built-in UDP and verify the
// replay. Then they play over a transport of their own with a bug planted, and read the dump.
// Last, a referee hosts a rematch and puts out a player who pulls harder than the rules allow.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Lagstorm;

sealed class TugOfWar : Game
{
    public static readonly GameInfo Info = new GameInfo
    {
        Name = "tug-of-war",
        InputSize = 1,
        MaxPlayers = 2,
        Describe = state => "{\"rope\": " + BitConverter.ToInt32(state, 0) + "}",
        ValidateInput = input => input[0] = Math.Min(input[0], (byte)2),
    };

    public ulong SlipsAtFrame;
    public int HardestPull;
    int rope;

    public override void Advance(Step step)
    {
        HardestPull = Math.Max(HardestPull, step.Inputs.Max());
        rope += step.Inputs[0] - step.Inputs[1] + (step.Frame == SlipsAtFrame ? 1 : 0);
    }

    public override byte[] Save() => BitConverter.GetBytes(rope);

    public override bool Load(byte[] state)
    {
        if (state.Length == sizeof(int)) rope = BitConverter.ToInt32(state, 0);
        return state.Length == sizeof(int);
    }
}

static class Program
{
    const ulong Millisecond = 1000000;
    static readonly byte[] Secret = Encoding.UTF8.GetBytes("a real one comes from your matchmaker");

    static byte[] Press(Session session, ulong habit) => new[] { (byte)(session.Stats().CurrentFrame / habit % 3) };

    static Session Join(TugOfWar game, uint me, Peer[] peers, string udpListen = null) =>
        new Session(TugOfWar.Info, game, new Config { Peers = peers, LocalPeer = me, Secret = Secret, UdpListen = udpListen, RecordsReplay = true });

    static bool PlayOverUdp()
    {
        var file = new MemoryStream();
        using (Session host = Join(new TugOfWar(), 0, new[] { new Peer(), new Peer() }, "127.0.0.1:0"))
        using (Session guest = Join(new TugOfWar(), 1, new[] { new Peer(), new Peer() }, "127.0.0.1:0"))
        {
            guest.UdpSetAddress(0, "127.0.0.1:" + host.UdpPort());
            while (host.Stats().ConfirmedFrame < 60)
            {
                host.UdpUpdate(Press(host, 7));
                guest.UdpUpdate(Press(guest, 11));
                host.UdpWait();
            }
            Console.WriteLine($"sent {host.LinkStats(1).Value.PacketsSent} packets over UDP");
            host.Leave();
            for (byte[] bytes; (bytes = host.PollReplay()) != null;) file.Write(bytes, 0, bytes.Length);
        }
        using (var replay = new Replay(TugOfWar.Info, file.ToArray()))
        {
            Verdict verdict = replay.Verify(new TugOfWar());
            Console.WriteLine($"verified {verdict.MatchedFrames} frames of {replay.Setup().Players} players");
            return verdict.Passed && verdict.IsWhole;
        }
    }

    static bool FindADesync()
    {
        Peer[] peers = { new Peer { Address = 1 }, new Peer { Address = 2 } };
        var inboxes = new[] { new Queue<byte[]>(), new Queue<byte[]>() };
        using (Session sound = Join(new TugOfWar(), 0, peers))
        using (Session slipping = Join(new TugOfWar { SlipsAtFrame = 100 }, 1, peers))
        {
            Session[] sessions = { sound, slipping };
            for (ulong now = 0; now < 5000 * Millisecond; now += 50 * Millisecond)
            {
                foreach (uint me in new uint[] { 0, 1 })
                {
                    Session session = sessions[me];
                    while (inboxes[me].Any()) session.HandleDatagram(now, 2 - me, inboxes[me].Dequeue());
                    while (session.Tick(now, Press(session, 7 + me)) != null) { }
                    ulong to;
                    for (byte[] bytes; (bytes = session.PollTransmit(now, out to)) != null;) inboxes[to - 1].Enqueue(bytes);
                    for (Event next; (next = session.PollEvent()) != null;)
                    {
                        if (next.Kind != EventKind.Dump) continue;
                        string path = next.Text.Split('\n').First(line => line.Contains("\"path\""));
                        Console.WriteLine($"desync at frame {next.Frame}, {path.Trim(' ', ',')}");
                        return next.Frame == 100 && path.Contains("/rope");
                    }
                }
            }
        }
        return false;
    }

    static bool ExpelInARematch()
    {
        Peer[] peers = { new Peer { Address = 1 }, new Peer { Address = 2 }, new Peer { Address = 3, Role = Role.Host } };
        TugOfWar[] games = peers.Select(_ => new TugOfWar()).ToArray();
        Session[] sessions = games.Select((game, me) => new Session(TugOfWar.Info, game,
            new Config { Peers = peers, LocalPeer = (uint)me, Secret = Secret, Rematch = 1, LogsKeys = me == 2 })).ToArray();
        byte[][] presses = { new byte[] { 1 }, new byte[] { 200 }, new byte[0] };
        bool isOut = false;
        for (ulong now = 0; now < 3000 * Millisecond; now += 10 * Millisecond)
        {
            if (now == 2000 * Millisecond) sessions[2].Expel(1);
            foreach (uint me in new uint[] { 0, 1, 2 })
            {
                while ((sessions[me].Tick(now, presses[me]) ?? Tick.Left) != Tick.Left) { }
                ulong to;
                for (byte[] bytes; (bytes = sessions[me].PollTransmit(now, out to)) != null;) sessions[to - 1].HandleDatagram(now, me + 1, bytes);
                for (Event next; (next = sessions[me].PollEvent()) != null;) isOut |= me == 1 && next.Kind == EventKind.Expelled;
            }
        }
        int lines = 0;
        while (sessions[2].PollKeyLog() != null) lines++;
        foreach (Session session in sessions) session.Dispose();
        Console.WriteLine($"the hardest pull was {games[0].HardestPull}, and the key log has {lines} lines");
        return isOut && games[0].HardestPull == 2 && lines > 0;
    }

    static int Main()
    {
        Console.WriteLine($"Lagstorm {Session.Version}");
        return PlayOverUdp() && FindADesync() && ExpelInARematch() ? 0 : 1;
    }
}
