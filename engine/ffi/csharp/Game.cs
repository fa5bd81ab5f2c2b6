// What a game implements, and what it is given.

using System;

namespace Lagstorm
{
    /// <summary>A deterministic simulation that can be saved and rewound.</summary>
    public abstract class Game
    {
        /// <summary>Simulates one frame, the same way on every machine.</summary>
        public abstract void Advance(Step step);

        /// <summary>The state, as bytes that are the same for equal states.</summary>
        public abstract byte[] Save();

        /// <summary>Returns to a saved state, or gives false for bytes that are not one.</summary>
        public abstract bool Load(byte[] state);

        /// <summary>Called once for each frame, in order, when no rollback can change it.</summary>
        public virtual void Confirm(Step step) { }

        /// <summary>Whether to give up this peer's state for another's, after a desync.</summary>
        public virtual bool AcceptResync(ulong frame, byte[] state) => true;

        /// <summary>Whether to start from another peer's state, as a joiner or a spectator.</summary>
        public virtual bool AcceptState(ulong frame, byte[] state) => true;
    }

    /// <summary>What all instances of a game share. See LagstormGame.</summary>
    public sealed class GameInfo
    {
        public string Name, BuildId, Options;
        public uint InputSize, MinPlayers, MaxPlayers;

        /// <summary>Optional. Gives a saved state as a JSON object, so that dumps can name fields.</summary>
        public Func<byte[], string> Describe;

        /// <summary>Optional. Brings one player's input within the rules, in place, the same way on every machine.</summary>
        public Action<byte[]> ValidateInput;
    }

    /// <summary>What an instance starts from. See LagstormSetup.</summary>
    public sealed class Setup
    {
        public int Players;
        public ulong Seed;
        public string[] Options;
        public string Data;
    }

    /// <summary>One frame's inputs. It lasts only for the call that it is given to.</summary>
    public sealed class Step
    {
        public ulong Frame { get; internal set; }
        public int Players { get; internal set; }

        /// <summary>Whether this frame has been simulated before. Use it to skip cosmetic work only.</summary>
        public bool IsResimulation { get; internal set; }

        /// <summary>Each player's InputSize bytes, end to end.</summary>
        public byte[] Inputs { get; internal set; } = new byte[0];

        internal byte[] Statuses = new byte[0];

        public InputStatus StatusOf(int player) => (InputStatus)Statuses[player];
    }

    /// <summary>A call that the library refused.</summary>
    public sealed class LagstormException : Exception
    {
        public Status Status { get; }

        internal LagstormException(Status status) : base(Memory.ReadText(Native.lagstorm_last_error()))
        {
            Status = status;
        }
    }
}
