// What a session is built from. LagstormConfig and LagstormPeer document each field.

using System;
using System.Linq;

namespace Lagstorm
{
    public sealed class Peer
    {
        public Role Role;
        public uint Players;
        public bool IsOpen;
        public ulong Address;
        public string UdpAddress, Name;
        public byte[] Secret;

        internal Native.Peer ToNative(Memory memory) => new Native.Peer
        {
            Size = Memory.SizeOf<Native.Peer>(),
            Role = (uint)Role,
            Players = Players,
            IsOpen = Convert.ToUInt32(IsOpen),
            Address = Address,
            UdpAddress = memory.Text(UdpAddress),
            Name = memory.Text(Name),
            Secret = memory.Bytes(Secret),
            SecretSize = Memory.Length(Secret),
        };
    }

    /// <summary>A number that is left null has the library's default.</summary>
    public sealed class Config
    {
        public Peer[] Peers = new Peer[0];
        public uint LocalPeer;
        public byte[] Secret, SpectatorSecret;
        public uint Rematch;
        public string UdpListen, SetupData;
        public ulong Seed;
        public string[] Options = new string[0];
        public uint? TickRate, InputDelay, MaxPrediction, SaveInterval, SpectatorDelay, DisconnectTimeoutMs;
        public bool IsInputDelayAuto, RecordsReplay, LogsKeys;
        public Predictor Predictor;
        public Checksum Checksum;
        public OnDesync OnDesync;

        internal Native.Config ToNative(Memory memory)
        {
            var config = new Native.Config();
            Bridge.Check(Native.lagstorm_config_init(ref config, (IntPtr)Memory.SizeOf<Native.Config>()));
            config.LocalPeer = LocalPeer;
            config.Peers = memory.Structs(Peers.Select(peer => peer.ToNative(memory)).ToArray());
            config.PeerCount = Memory.Length(Peers);
            config.Secret = memory.Bytes(Secret);
            config.SecretSize = Memory.Length(Secret);
            config.UdpListen = memory.Text(UdpListen);
            config.Seed = Seed;
            config.Options = memory.Structs(Options.Select(memory.Text).ToArray());
            config.OptionCount = Memory.Length(Options);
            config.SetupData = memory.Text(SetupData);
            config.TickRate = TickRate ?? config.TickRate;
            config.InputDelay = InputDelay ?? config.InputDelay;
            config.IsInputDelayAuto = Convert.ToUInt32(IsInputDelayAuto);
            config.MaxPrediction = MaxPrediction ?? config.MaxPrediction;
            config.Predictor = (uint)Predictor;
            config.SaveInterval = SaveInterval ?? config.SaveInterval;
            config.SpectatorDelay = SpectatorDelay ?? config.SpectatorDelay;
            config.DisconnectTimeoutMs = DisconnectTimeoutMs ?? config.DisconnectTimeoutMs;
            config.Checksum = (uint)Checksum;
            config.OnDesync = (uint)OnDesync;
            config.RecordsReplay = Convert.ToUInt32(RecordsReplay);
            config.SpectatorSecret = memory.Bytes(SpectatorSecret);
            config.SpectatorSecretSize = Memory.Length(SpectatorSecret);
            config.Rematch = Rematch;
            config.LogsKeys = Convert.ToUInt32(LogsKeys);
            return config;
        }
    }
}
