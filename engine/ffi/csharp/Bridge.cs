// The table that the library calls a managed game through.

using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Lagstorm
{
    /// <summary>Runtimes that compile ahead of time look for an attribute of this name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { }
    }

    internal sealed class Bridge
    {
        [UnmanagedFunctionPointer(Native.C)]
        delegate void StepFunction(IntPtr instance, ref Native.Step step);
        [UnmanagedFunctionPointer(Native.C)]
        delegate IntPtr SaveFunction(IntPtr instance, IntPtr buffer, IntPtr capacity);
        [UnmanagedFunctionPointer(Native.C)]
        delegate byte LoadFunction(IntPtr instance, IntPtr state, IntPtr size);
        [UnmanagedFunctionPointer(Native.C)]
        delegate IntPtr DescribeFunction(IntPtr state, IntPtr size, IntPtr json, IntPtr capacity);
        [UnmanagedFunctionPointer(Native.C)]
        delegate byte ResyncFunction(IntPtr instance, ulong frame, IntPtr state, IntPtr size);
        [UnmanagedFunctionPointer(Native.C)]
        delegate void ValidateFunction(IntPtr input, IntPtr size);

        // The collector must never take these while the library has their addresses.
        static readonly StepFunction advance = Advance, confirm = Confirm;
        static readonly SaveFunction save = Save;
        static readonly LoadFunction load = Load;
        static readonly DescribeFunction describe = Describe;
        static readonly ResyncFunction acceptResync = AcceptResync, acceptState = AcceptState;
        static readonly ValidateFunction validateInput = ValidateInput;

        /// <summary>The library calls a game only on the thread that called the library.</summary>
        [ThreadStatic]
        static Bridge current;

        readonly GameInfo info;
        readonly Step step = new Step();
        /// <summary>No exception may unwind through the library, so it waits here.</summary>
        ExceptionDispatchInfo thrown;

        internal Game Game;

        internal Bridge(GameInfo info)
        {
            this.info = info;
        }

        internal IntPtr Table(Memory memory) => memory.Structs(new Native.Game
        {
            Size = Memory.SizeOf<Native.Game>(),
            InputSize = info.InputSize,
            MinPlayers = info.MinPlayers,
            MaxPlayers = info.MaxPlayers,
            Name = memory.Text(info.Name),
            BuildId = memory.Text(info.BuildId),
            Options = memory.Text(info.Options),
            Advance = Marshal.GetFunctionPointerForDelegate(advance),
            Save = Marshal.GetFunctionPointerForDelegate(save),
            Load = Marshal.GetFunctionPointerForDelegate(load),
            Describe = info.Describe == null ? IntPtr.Zero : Marshal.GetFunctionPointerForDelegate(describe),
            Confirm = Marshal.GetFunctionPointerForDelegate(confirm),
            AcceptResync = Marshal.GetFunctionPointerForDelegate(acceptResync),
            AcceptState = Marshal.GetFunctionPointerForDelegate(acceptState),
            ValidateInput = info.ValidateInput == null ? IntPtr.Zero : Marshal.GetFunctionPointerForDelegate(validateInput),
        });

        /// <summary>Whether the call had something to give.</summary>
        internal static bool Check(Status status)
        {
            if (status < 0) throw new LagstormException(status);
            return status == Status.Ok;
        }

        /// <summary>Goes before any call that may call the game. Give the result to Leave.</summary>
        internal Bridge Enter()
        {
            Bridge outer = current;
            current = this;
            return outer;
        }

        internal bool Leave(Bridge outer, Status status)
        {
            current = outer;
            ExceptionDispatchInfo exception = thrown;
            thrown = null;
            exception?.Throw();
            return Check(status);
        }

        void Keep(Exception exception) => thrown = thrown ?? ExceptionDispatchInfo.Capture(exception);

        Step Read(ref Native.Step from)
        {
            int players = (int)from.Players, size = players * (int)from.InputSize;
            if (step.Players != players)
            {
                step.Inputs = new byte[size];
                step.Statuses = new byte[players];
                step.Players = players;
            }
            step.Frame = from.Frame;
            step.IsResimulation = from.IsResimulation != 0;
            Marshal.Copy(from.Inputs, step.Inputs, 0, size);
            Marshal.Copy(from.Statuses, step.Statuses, 0, players);
            return step;
        }

        static IntPtr Write(byte[] bytes, IntPtr buffer, IntPtr capacity)
        {
            if (bytes.Length <= (long)capacity) Marshal.Copy(bytes, 0, buffer, bytes.Length);
            return (IntPtr)bytes.Length;
        }

        [MonoPInvokeCallback(typeof(StepFunction))]
        static void Advance(IntPtr instance, ref Native.Step step)
        {
            try { current.Game.Advance(current.Read(ref step)); }
            catch (Exception exception) { current.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(StepFunction))]
        static void Confirm(IntPtr instance, ref Native.Step step)
        {
            try { current.Game.Confirm(current.Read(ref step)); }
            catch (Exception exception) { current.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(SaveFunction))]
        static IntPtr Save(IntPtr instance, IntPtr buffer, IntPtr capacity)
        {
            try { return Write(current.Game.Save(), buffer, capacity); }
            catch (Exception exception) { current.Keep(exception); return IntPtr.Zero; }
        }

        [MonoPInvokeCallback(typeof(LoadFunction))]
        static byte Load(IntPtr instance, IntPtr state, IntPtr size)
        {
            try { return Convert.ToByte(current.Game.Load(Memory.ReadBytes(state, size))); }
            catch (Exception exception) { current.Keep(exception); return 0; }
        }

        [MonoPInvokeCallback(typeof(ResyncFunction))]
        static byte AcceptResync(IntPtr instance, ulong frame, IntPtr state, IntPtr size)
        {
            try { return Convert.ToByte(current.Game.AcceptResync(frame, Memory.ReadBytes(state, size))); }
            catch (Exception exception) { current.Keep(exception); return 0; }
        }

        [MonoPInvokeCallback(typeof(ResyncFunction))]
        static byte AcceptState(IntPtr instance, ulong frame, IntPtr state, IntPtr size)
        {
            try { return Convert.ToByte(current.Game.AcceptState(frame, Memory.ReadBytes(state, size))); }
            catch (Exception exception) { current.Keep(exception); return 0; }
        }

        /// <summary>If it throws, the game is given the neutral input and not the unchecked one.</summary>
        [MonoPInvokeCallback(typeof(ValidateFunction))]
        static void ValidateInput(IntPtr input, IntPtr size)
        {
            byte[] bytes = Memory.ReadBytes(input, size);
            try { current.info.ValidateInput(bytes); }
            catch (Exception exception) { current.Keep(exception); Array.Clear(bytes, 0, bytes.Length); }
            Write(bytes, input, size);
        }

        /// <summary>A state that cannot be described is shown as bytes, and stops nothing.</summary>
        [MonoPInvokeCallback(typeof(DescribeFunction))]
        static IntPtr Describe(IntPtr state, IntPtr size, IntPtr json, IntPtr capacity)
        {
            try
            {
                string text = current.info.Describe(Memory.ReadBytes(state, size));
                return Write(Encoding.UTF8.GetBytes(text), json, capacity);
            }
            catch (Exception) { return IntPtr.Zero; }
        }
    }
}
