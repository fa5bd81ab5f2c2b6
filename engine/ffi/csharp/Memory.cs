// Copying between managed memory and the library's.

using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Lagstorm
{
    /// <summary>Unmanaged copies that last until it is disposed.</summary>
    internal sealed class Memory : IDisposable
    {
        readonly List<IntPtr> blocks = new List<IntPtr>();

        internal static uint SizeOf<T>() => (uint)Marshal.SizeOf<T>();

        internal static IntPtr Length(Array items) => (IntPtr)(items?.Length ?? 0);

        internal static byte[] ReadBytes(IntPtr bytes, IntPtr size)
        {
            var copy = new byte[(int)size];
            if (copy.Length > 0) Marshal.Copy(bytes, copy, 0, copy.Length);
            return copy;
        }

        internal static string ReadText(IntPtr text)
        {
            int length = 0;
            while (Marshal.ReadByte(text, length) != 0) length++;
            return Encoding.UTF8.GetString(ReadBytes(text, (IntPtr)length));
        }

        IntPtr Allocate(int size)
        {
            blocks.Add(Marshal.AllocHGlobal(size));
            return blocks[blocks.Count - 1];
        }

        internal IntPtr Bytes(byte[] bytes)
        {
            if (bytes == null) return IntPtr.Zero;
            IntPtr block = Allocate(bytes.Length);
            Marshal.Copy(bytes, 0, block, bytes.Length);
            return block;
        }

        internal IntPtr Text(string text)
        {
            if (text == null) return IntPtr.Zero;
            if (text.IndexOf('\0') >= 0) throw new ArgumentException("text must not have a zero character");
            return Bytes(Encoding.UTF8.GetBytes(text + '\0'));
        }

        internal IntPtr Structs<T>(params T[] items)
        {
            int size = Marshal.SizeOf<T>();
            IntPtr block = Allocate(size * items.Length);
            for (int i = 0; i < items.Length; i++) Marshal.StructureToPtr(items[i], block + i * size, false);
            return block;
        }

        public void Dispose()
        {
            blocks.ForEach(Marshal.FreeHGlobal);
            blocks.Clear();
        }
    }
}
