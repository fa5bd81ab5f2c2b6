// A recorded match. Each method is the function of lagstorm.h that has its name.

using System;
using System.Linq;
using System.Runtime.InteropServices;

namespace Lagstorm
{
    /// <summary>See LagstormVerification.</summary>
    public sealed class Verdict
    {
        public bool Passed, IsWhole;
        public ulong MatchedFrames;
        public ulong? DivergedFrame;
    }

    public sealed class Replay : IDisposable
    {
        readonly Bridge bridge;
        IntPtr handle;

        public Replay(GameInfo info, byte[] file)
        {
            bridge = new Bridge(info);
            using (var memory = new Memory())
            {
                Bridge.Check(Native.lagstorm_replay_new(bridge.Table(memory), file, Memory.Length(file), out handle));
            }
        }

        public void Dispose()
        {
            Bridge.Check(Native.lagstorm_replay_free(handle));
            handle = IntPtr.Zero;
        }

        public Setup Setup()
        {
            var setup = new Native.Setup { Size = Memory.SizeOf<Native.Setup>() };
            Bridge.Check(Native.lagstorm_replay_setup(handle, ref setup));
            var options = Enumerable.Range(0, (int)setup.OptionCount)
                .Select(index => Memory.ReadText(Marshal.ReadIntPtr(setup.Options, index * IntPtr.Size)));
            return new Setup { Players = (int)setup.Players, Seed = setup.Seed, Options = options.ToArray(), Data = Memory.ReadText(setup.Data) };
        }

        public Verdict Verify(Game game)
        {
            var found = new Native.Verification { Size = Memory.SizeOf<Native.Verification>() };
            bridge.Game = game;
            Bridge outer = bridge.Enter();
            bridge.Leave(outer, Native.lagstorm_replay_verify(handle, IntPtr.Zero, ref found));
            ulong? diverged = found.HasDiverged != 0 ? found.DivergedFrame : (ulong?)null;
            return new Verdict { Passed = found.Passed != 0, IsWhole = found.IsWhole != 0, MatchedFrames = found.MatchedFrames, DivergedFrame = diverged };
        }

        /// <summary>The frame that was played, or null at the end.</summary>
        public ulong? Step(Game game)
        {
            bridge.Game = game;
            Bridge outer = bridge.Enter();
            Status status = Native.lagstorm_replay_step(handle, IntPtr.Zero, out ulong frame);
            return bridge.Leave(outer, status) ? frame : (ulong?)null;
        }
    }
}
