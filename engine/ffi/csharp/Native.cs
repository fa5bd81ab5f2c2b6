// lagstorm.h, declaration for declaration. The header documents each one.

using System;
using System.Runtime.InteropServices;

// The library fills or reads these fields.
#pragma warning disable 649

namespace Lagstorm
{
    public enum Status
    {
        Ok = 0, Empty = 1, InvalidArgument = -1, Busy = -2, WrongTransport = -3, System = -4,
        NoSuchPeer = -5, BackedUp = -6, BadReplay = -7, Game = -8, Internal = -9, NotTheHost = -10,
    }

    public enum Tick : uint { Connecting = 0, Advanced = 1, Stalled = 2, Left = 3 }

    public enum InputStatus : byte { Confirmed = 0, Predicted = 1, Absent = 2 }

    public enum Role : uint { Player = 0, Host = 1, Spectator = 2 }

    public enum Predictor : uint { RepeatLast = 0, Neutral = 1, Markov = 2 }

    public enum Checksum : uint { Crc32 = 0, Sha256 = 1 }

    public enum OnDesync : uint { Report = 0, Resync = 1 }

    public enum EventKind : uint
    {
        Connected = 1, Refused = 2, Started = 3, Interrupted = 4, Resumed = 5, AddressChanged = 6,
        Joined = 7, Dropped = 8, Split = 9, Following = 10, MatchLost = 11, SpectatorJoined = 12,
        SpectatorLeft = 13, InputDelayChanged = 14, Message = 15, Resynced = 16, StateRefused = 17,
        Desync = 18, Dump = 19, Expelled = 20, SeatClosed = 21, Reopened = 22,
    }

    public enum DropCause : uint
    {
        Unknown = 0, TimedOut = 1, Left = 2, Restarted = 3, DroppedUs = 4, Split = 5, HostLost = 6,
        Expelled = 7,
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Stats
    {
        internal uint Size;
        public uint InputDelay;
        public ulong CurrentFrame, ConfirmedFrame, NextTickNs, Rollbacks, MaxRollback, Mispredictions;
        public ulong StalledTicks, MalformedPackets, ForeignPackets, UnauthenticPackets, ReplayedPackets;
        public ulong BufferedBytes;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct LinkStats
    {
        internal uint Size;
        public float Loss;
        public ulong RttNs, JitterNs, PacketsSent, BytesSent;
    }

    internal static class Native
    {
        const string Library = "lagstorm_ffi";
        internal const CallingConvention C = CallingConvention.Cdecl;

        [StructLayout(LayoutKind.Sequential)]
        internal struct Setup
        {
            public uint Size, Players;
            public ulong Seed;
            public IntPtr Options, OptionCount, Data;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Step
        {
            public uint Size, Players;
            public ulong Frame;
            public IntPtr Inputs, Statuses;
            public uint InputSize, IsResimulation;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Game
        {
            public uint Size, InputSize, MinPlayers, MaxPlayers;
            public IntPtr Name, BuildId, Options, Create, Destroy, Advance, Save, Load, Describe, Confirm;
            public IntPtr AcceptResync, AcceptState, ValidateInput;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Peer
        {
            public uint Size, Role, Players, IsOpen;
            public ulong Address;
            public IntPtr UdpAddress, Name, Secret, SecretSize;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Config
        {
            public uint Size, LocalPeer;
            public IntPtr Game, Instance, Peers, PeerCount, Secret, SecretSize, UdpListen;
            public ulong Seed;
            public IntPtr Options, OptionCount, SetupData;
            public uint TickRate, InputDelay, IsInputDelayAuto, MaxPrediction, Predictor, SaveInterval;
            public uint SpectatorDelay, DisconnectTimeoutMs, Checksum, OnDesync, RecordsReplay, Reserved;
            public IntPtr SpectatorSecret, SpectatorSecretSize;
            public uint Rematch, LogsKeys;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Event
        {
            public uint Size, Kind, Peer, Value;
            public ulong Frame;
            public IntPtr Data, DataSize;
        }

        [StructLayout(LayoutKind.Sequential)]
        internal struct Verification
        {
            public uint Size, Passed;
            public ulong MatchedFrames, DivergedFrame;
            public uint HasDiverged, IsWhole;
        }

        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr lagstorm_last_error();
        [DllImport(Library, CallingConvention = C)]
        internal static extern IntPtr lagstorm_version();
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_config_init(ref Config config, IntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_new(ref Config config, out IntPtr session);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_free(IntPtr session);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_leave(IntPtr session);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_send_message(IntPtr session, uint peer, byte[] bytes, IntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_expel(IntPtr session, uint peer);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_reopen(IntPtr session, uint peer);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_set_input_delay(IntPtr session, uint frames);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_poll_replay(IntPtr session, out IntPtr bytes, out IntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_poll_key_log(IntPtr session, out IntPtr bytes, out IntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_skip_missed_ticks(IntPtr session, ulong nowNs);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_poll_event(IntPtr session, ref Event @event);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_stats(IntPtr session, ref Stats stats);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_link_stats(IntPtr session, uint peer, ref LinkStats stats);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_handle_datagram(IntPtr session, ulong nowNs, ulong from, byte[] bytes, IntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_tick(IntPtr session, ulong nowNs, byte[] inputs, IntPtr size, out Tick tick);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_poll_transmit(IntPtr session, ulong nowNs, out ulong to, out IntPtr bytes, out IntPtr size);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_session_set_address(IntPtr session, uint peer, ulong address);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_udp_update(IntPtr session, byte[] inputs, IntPtr size, out Tick tick);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_udp_wait(IntPtr session);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_udp_port(IntPtr session, out ushort port);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_udp_set_address(IntPtr session, uint peer, IntPtr address);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_replay_new(IntPtr game, byte[] bytes, IntPtr size, out IntPtr replay);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_replay_free(IntPtr replay);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_replay_setup(IntPtr replay, ref Setup setup);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_replay_verify(IntPtr replay, IntPtr instance, ref Verification verification);
        [DllImport(Library, CallingConvention = C)]
        internal static extern Status lagstorm_replay_step(IntPtr replay, IntPtr instance, out ulong frame);
    }
}
