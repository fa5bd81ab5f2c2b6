// A session. Each method is the function of lagstorm.h that has its name.

using System;
using System.Text;

namespace Lagstorm
{
    /// <summary>Something that happened. LagstormEventKind says which fields each kind sets.</summary>
    public sealed class Event
    {
        public EventKind Kind;
        public uint Peer, Value;
        public ulong Frame;
        public byte[] Data;

        public string Text => Encoding.UTF8.GetString(Data);
    }

    /// <summary>
    /// One peer's part in a match. An exception that the game throws comes out of the call that ran
    /// the game, once that has ended. The state is then unsound, so leave the match.
    /// </summary>
    public sealed class Session : IDisposable
    {
        public const uint Everyone = 0xFFFFFFFF, Auto = 0xFFFFFFFF;

        readonly Bridge bridge;
        IntPtr handle;

        public static string Version => Memory.ReadText(Native.lagstorm_version());

        public Session(GameInfo info, Game game, Config config)
        {
            bridge = new Bridge(info) { Game = game };
            using (var memory = new Memory())
            {
                Native.Config native = config.ToNative(memory);
                native.Game = bridge.Table(memory);
                bridge.Leave(bridge.Enter(), Native.lagstorm_session_new(ref native, out handle));
            }
        }

        public void Dispose()
        {
            Bridge.Check(Native.lagstorm_session_free(handle));
            handle = IntPtr.Zero;
        }

        public void HandleDatagram(ulong nowNs, ulong from, byte[] bytes) =>
            bridge.Leave(bridge.Enter(), Native.lagstorm_session_handle_datagram(handle, nowNs, from, bytes, Memory.Length(bytes)));

        /// <summary>Null if no tick is due.</summary>
        public Tick? Tick(ulong nowNs, byte[] inputs)
        {
            Bridge outer = bridge.Enter();
            Status status = Native.lagstorm_session_tick(handle, nowNs, inputs, Memory.Length(inputs), out Tick tick);
            return bridge.Leave(outer, status) ? tick : (Tick?)null;
        }

        /// <summary>Null if there is nothing to send.</summary>
        public byte[] PollTransmit(ulong nowNs, out ulong to)
        {
            Status status = Native.lagstorm_session_poll_transmit(handle, nowNs, out to, out IntPtr bytes, out IntPtr size);
            return Bridge.Check(status) ? Memory.ReadBytes(bytes, size) : null;
        }

        public void SetAddress(uint peer, ulong address) =>
            Bridge.Check(Native.lagstorm_session_set_address(handle, peer, address));

        /// <summary>Null if no tick was due.</summary>
        public Tick? UdpUpdate(byte[] inputs)
        {
            Bridge outer = bridge.Enter();
            Status status = Native.lagstorm_udp_update(handle, inputs, Memory.Length(inputs), out Tick tick);
            return bridge.Leave(outer, status) ? tick : (Tick?)null;
        }

        public void UdpWait() => Bridge.Check(Native.lagstorm_udp_wait(handle));

        public ushort UdpPort()
        {
            Bridge.Check(Native.lagstorm_udp_port(handle, out ushort port));
            return port;
        }

        public void UdpSetAddress(uint peer, string address)
        {
            using (var memory = new Memory())
            {
                Bridge.Check(Native.lagstorm_udp_set_address(handle, peer, memory.Text(address)));
            }
        }

        /// <summary>Null if there is none.</summary>
        public Event PollEvent()
        {
            var next = new Native.Event { Size = Memory.SizeOf<Native.Event>() };
            Bridge outer = bridge.Enter();
            if (!bridge.Leave(outer, Native.lagstorm_session_poll_event(handle, ref next))) return null;
            byte[] data = Memory.ReadBytes(next.Data, next.DataSize);
            return new Event { Kind = (EventKind)next.Kind, Peer = next.Peer, Value = next.Value, Frame = next.Frame, Data = data };
        }

        /// <summary>Null if there is nothing to append.</summary>
        public byte[] PollReplay()
        {
            Status status = Native.lagstorm_session_poll_replay(handle, out IntPtr bytes, out IntPtr size);
            return Bridge.Check(status) ? Memory.ReadBytes(bytes, size) : null;
        }

        /// <summary>The next line, with its line feed; null if there is none.</summary>
        public string PollKeyLog()
        {
            Status status = Native.lagstorm_session_poll_key_log(handle, out IntPtr bytes, out IntPtr size);
            return Bridge.Check(status) ? Encoding.UTF8.GetString(Memory.ReadBytes(bytes, size)) : null;
        }

        public Stats Stats()
        {
            var stats = new Stats { Size = Memory.SizeOf<Stats>() };
            Bridge.Check(Native.lagstorm_session_stats(handle, ref stats));
            return stats;
        }

        /// <summary>Null if there is no direct link to that peer.</summary>
        public LinkStats? LinkStats(uint peer)
        {
            var stats = new LinkStats { Size = Memory.SizeOf<LinkStats>() };
            return Bridge.Check(Native.lagstorm_session_link_stats(handle, peer, ref stats)) ? stats : (LinkStats?)null;
        }

        public void SendMessage(uint peer, byte[] bytes) =>
            Bridge.Check(Native.lagstorm_session_send_message(handle, peer, bytes, Memory.Length(bytes)));

        public void Expel(uint peer) => bridge.Leave(bridge.Enter(), Native.lagstorm_session_expel(handle, peer));

        public void Reopen(uint peer) => bridge.Leave(bridge.Enter(), Native.lagstorm_session_reopen(handle, peer));

        public void SetInputDelay(uint frames) => Bridge.Check(Native.lagstorm_session_set_input_delay(handle, frames));

        public void SkipMissedTicks(ulong nowNs) => Bridge.Check(Native.lagstorm_session_skip_missed_ticks(handle, nowNs));

        public void Leave() => bridge.Leave(bridge.Enter(), Native.lagstorm_session_leave(handle));
    }
}
